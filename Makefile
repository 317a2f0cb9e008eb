PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench setup

demo: .venv/base setup
	$(BIN)/imgfilter extract samples/pages/journal.html --offline

test: .venv/dev setup
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench setup
	$(BIN)/python -m bench

# A browser and Chinese fonts, if the machine lacks them.
setup: .venv/base
	$(BIN)/imgfilter doctor --fix

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q imgfilter kernels
	touch $@

.venv/dev .venv/bench: .venv/base
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@

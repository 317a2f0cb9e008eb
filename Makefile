PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-computing test-later test-rest test-lowest test-vision lint bench setup

demo: .venv/base setup
	$(BIN)/imgfilter extract samples/pages/journal.html --offline

test: .venv/dev setup
	$(MAKE) -j2 -k test-rest test-computing test-lowest test-later

# These only compute, so they take the time that the others leave. Two processes must not fill one cache of kernels.
COMPUTING := tests/pictures tests/text tests/topics tests/cli/test_filter.py tests/cli/test_start.py

test-computing:
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/kernels nice -n 19 $(BIN)/pytest -q -p no:cacheprovider $(COMPUTING)

# These follow the ones above on the second core, so that both cores are done at about the same time.
LATER := tests/subpages tests/test_docs.py

test-later: test-computing
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/kernels $(BIN)/pytest -q -p no:cacheprovider $(LATER)

test-rest:
	$(BIN)/pytest -q $(addprefix --ignore=,$(COMPUTING) $(LATER))

test-lowest: .venv/lowest/done
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/lowest/kernels .venv/lowest/bin/pytest -q -p no:cacheprovider tests/test_each_input.py

# PyTorch and the model take a few gigabytes, which is too much for CI.
test-vision: .venv/dev .venv/vision setup
	IMGFILTER_TEST_VISION=1 $(BIN)/pytest -q tests/vision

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

.venv/dev .venv/bench .venv/vision: .venv/base
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@

.venv/lowest/done: .venv/base
	$(PYTHON) -m venv $(@D)
	$(BIN)/python .ci/lowest.py pdf > $(@D)/pins.txt
	$(@D)/bin/pip install --quiet --no-compile --requirement $(@D)/pins.txt --editable . pytest
	touch $@

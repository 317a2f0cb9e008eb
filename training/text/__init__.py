"""Train the page cleaner's block scorer: `python -m training.text CORPUS`."""

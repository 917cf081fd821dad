PYTHON ?= python3
BIN := .venv/bin
# The release that the tests and the published figures were run with.
TORCH := torch==2.13.0

.PHONY: demo test lint experiments

demo: .venv/installed
	$(BIN)/wholeword demo

test: .venv/installed-dev
	$(BIN)/pytest -q

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

experiments: .venv/installed-dev
	$(BIN)/python -m experiments $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -e '.[dev,plot]'
	touch $@

PYTHON ?= python3
BIN := .venv/bin
# The release that the tests and the published figures were run with.
TORCH := torch==2.13.0

.PHONY: demo test lint experiments bench bench-quick

demo: .venv/installed
	$(BIN)/wholeword demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

experiments: .venv/installed-dev
	$(BIN)/python -m experiments $(ARGS)

bench: build/peers/installed
	build/peers/bin/python -m benchmarks $(ARGS)

bench-quick: .venv/installed-dev
	$(BIN)/python -m benchmarks --quick $(ARGS)

build/peers/installed: pyproject.toml benchmarks/install benchmarks/requirements.txt
	benchmarks/install build/peers $(PYTHON) $(TORCH)
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -e '.[dev,language,plot,pretrained,serve]'
	$(BIN)/pip install --quiet --no-deps pyctcdecode==0.5.0  # it pins NumPy 1, and works with 2
	touch $@

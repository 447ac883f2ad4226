PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# The tests find Node here on a machine that had none.
export PATH := $(PATH):$(CURDIR)/.tools/node/bin

.PHONY: demo test lint bench constraints

demo: .venv/.base
	$(BIN)/memtend demo

test: .venv/.dev
	$(BIN)/python scripts/install_test_tools.py
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For fewer rows or smaller sizes: make bench DATA=DIR ARGS="--rows check store --scale 0.1"
bench: .venv/.dev
	$(if $(DATA),,$(error Name the folder of the data, as in make bench DATA=DIR))
	$(BIN)/python scripts/install_test_tools.py
	$(BIN)/python -m bench "$(DATA)" $(ARGS)

# Pin today's newest versions. It needs uv.
constraints:
	uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --group dev pyproject.toml --output-file constraints.txt

.venv/.pip:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

.venv/.base: pyproject.toml constraints.txt .venv/.pip
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt .venv/.pip
	$(INSTALL) --editable '.[all]' --group dev
	touch $@ .venv/.base

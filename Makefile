PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# The tests find Node here on a machine that had none.
export PATH := $(PATH):$(CURDIR)/.tools/node/bin

# The platforms that the README names. Not musl, for which onnxruntime has no wheel.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin x86_64-apple-darwin \
	x86_64-pc-windows-msvc aarch64-pc-windows-msvc

.PHONY: demo test lint wheels bench constraints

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

# Fails if the pinned base install would have to compile anything. Windows on Arm has wheels from Python 3.12.
wheels: .venv/.dev
	printf '%s\n' $(PLATFORMS) | MACOSX_DEPLOYMENT_TARGET=13.0 xargs -t -P 6 -n 1 \
		$(BIN)/uv pip compile pyproject.toml --constraints constraints.txt --quiet --system-certs \
		--no-python-downloads --only-binary :all: --python-version 3.12 --python-platform > /dev/null

# For fewer rows or smaller sizes: make bench DATA=DIR ARGS="--rows check store --scale 0.1"
bench: .venv/.dev
	$(if $(DATA),,$(error Name the folder of the data, as in make bench DATA=DIR))
	$(BIN)/python scripts/install_test_tools.py
	$(BIN)/python -m bench "$(DATA)" $(if $(CLONES),--clones "$(CLONES)") $(ARGS)

# Pin today's newest versions. Intel Macs and macOS 13 need an older onnxruntime, so pip chooses it there.
constraints: .venv/.dev
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --group dev pyproject.toml --output-file constraints.txt
	perl -pi -e "s/^(onnxruntime==\S+).*/\1 ; sys_platform != 'darwin'/" constraints.txt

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

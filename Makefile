PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
# Without bytecode, each process that the tests start compiles its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint test-slow bench requirements

run: $(VENV)/.base
	$(BIN)/hubbub serve --demo $(ARGS)

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/.all
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

test-slow: $(VENV)/.all
	$(BIN)/pytest -m slow

bench: $(VENV)/.all
	$(BIN)/python -m benchmarks.scoring
	$(BIN)/python -m benchmarks.published
	$(BIN)/python -m benchmarks.pages
	$(BIN)/python -m benchmarks.tracks
	$(BIN)/python -m benchmarks.commands

# Pins every extra for every system. CUDA wheels are left to whichever torch build pip picks.
requirements: $(VENV)/.all
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --upgrade --no-annotate --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt
	$(BIN)/python -c "import pathlib, re; pins = pathlib.Path('requirements.txt'); \
		pins.write_text(re.sub(r'(?m)^(nvidia-|cuda-|triton=).*\n', '', pins.read_text()))"

$(BIN)/python$(PYTHON_VERSION):
	@test ! -e $(BIN)/python || { echo "$(VENV) is not for Python $(PYTHON_VERSION). Delete it, and try again."; exit 1; }
	@$(PYTHON) -V 2>/dev/null | grep -qF ' $(PYTHON_VERSION).' || \
		{ echo "Hubbub needs Python $(PYTHON_VERSION). Get it from python.org, or add PYTHON=its path."; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements.txt | $(BIN)/python$(PYTHON_VERSION)
	$(BIN)/python -m pip install --constraint requirements.txt --editable .
	touch $@

$(VENV)/.all: pyproject.toml requirements.txt | $(BIN)/python$(PYTHON_VERSION)
	$(BIN)/python -m pip install --constraint requirements.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --requirement requirements.txt --editable .
	touch $@ $(VENV)/.base

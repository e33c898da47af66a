PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint test-slow bench requirements

run: $(VENV)/.base
	$(BIN)/hubbub serve --demo $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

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

# Pins every extra for every system. CUDA wheels are left to whichever torch build pip picks.
requirements: $(VENV)/.all
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt
	$(BIN)/python -c "import pathlib, re; pins = pathlib.Path('requirements.txt'); \
		pins.write_text(re.sub(r'(?m)^(nvidia-|cuda-|triton=).*\n', '', pins.read_text()))"

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Hubbub needs Python 3.11 or later.')"
	@$(PYTHON) -c "import platform, sys; \
		is_too_new = (sys.platform, platform.machine()) == ('darwin', 'x86_64') and sys.version_info >= (3, 14); \
		sys.exit(is_too_new and 'On an Intel Mac, Hubbub needs Python 3.11 to 3.13. Add PYTHON=python3.13')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint requirements.txt --editable .
	touch $@

$(VENV)/.all: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	touch $@ $(VENV)/.base

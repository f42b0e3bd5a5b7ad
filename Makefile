# Needs only Python 3.11 or later, with pip. Everything is installed into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint install dev pins

run: install  ## Start the app; pass options as in: make run ARGS="-C ~/shop"
	@$(BIN)/agent-tui $(ARGS)

test: dev
	$(BIN)/pytest -q -n auto -m "not real_model" $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed
dev: $(VENV)/.installed-dev

pins:  ## Pin the newest versions that pyproject.toml allows; needs uv
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("agent-tui needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing agent-tui into $(VENV). This takes a minute or two, once."
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing agent-tui and its test tools into $(VENV)."
	@$(INSTALL) --editable ".[dev]"
	@touch $@ $(VENV)/.installed

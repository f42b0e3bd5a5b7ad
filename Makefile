# Needs only Python 3.15 or later, with pip. Everything is installed into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# pip leaves editable code uncompiled, and where Python may not write bytecode every launch would compile it.
COMPILE := $(BIN)/python -m compileall -q agents graphs tui

.PHONY: run test lint bench install dev pins

run: install  ## Start the app; pass options as in: make run ARGS="-C ~/shop"
	@$(BIN)/agent-tui $(ARGS)

test: dev
	$(BIN)/pytest -q -n auto -m "not real_model" $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: dev  ## Every benchmark that needs no model; run it on a quiet machine
	@for name in terminal commands panes workspace storage http_api crashes; do \
		printf '\n## %s\n\n' $$name; $(BIN)/python benchmarks/$$name.py || exit; done

install: $(VENV)/.installed
dev: $(VENV)/.installed-dev

pins:  ## Pin the newest versions that pyproject.toml allows; needs uv
	uv pip compile pyproject.toml --extra dev --extra cluster --universal --python-version 3.15 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("agent-tui needs Python 3.15 or later. Name one, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing agent-tui into $(VENV). This takes a minute or two, once."
	@$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing agent-tui and its test tools into $(VENV)."
	@$(INSTALL) --editable ".[dev]"
	@$(COMPILE)
	@touch $@ $(VENV)/.installed

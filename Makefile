PYTHON ?= python3
BIN := .venv/bin
APV := $(BIN)/autopyverifier
SETS := word_problems json_extraction

.PHONY: demo test lint verifiers docs

demo: .venv/installed  ## Learn from a shipped set and show the result.
	$(APV) learn devsets/word_problems --out out --force
	$(APV) eval out devsets/word_problems/test.jsonl --mistakes 2

test: .venv/installed-test  ## The tests that need no model, key or outside data.
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev  ## Style, types and the import rules.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verifiers: .venv/installed  ## Remake the verifiers of the shipped sets.
	for set in $(SETS); do $(APV) learn devsets/$$set --out generated_verifiers/$$set --force || exit 1; done

docs: .venv/installed-test  ## Remake the command reference.
	$(BIN)/python -m tests.command_reference > docs/commands.md

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint

# Exit status 1 means that msfix found something, which is what the demo is for.
demo: $(VENV)/.msfix
	cd fixtures/demo && { ../../$(BIN)/msfix --dry-run src || test $$? -eq 1; }

test: $(VENV)/.test-tools $(VENV)/.mindspore
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.test-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict

$(VENV)/.msfix: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test-tools: $(VENV)/.msfix
	$(INSTALL) --editable '.[test]'
	@touch $@

$(VENV)/.mindspore: $(VENV)/.test-tools
	@echo "Installing MindSpore for the tests (about 3 GB on disk)."
	@$(INSTALL) --only-binary mindspore,numpy --editable '.[mindspore]' && touch $@ \
		|| echo "MindSpore could not be installed here (see above). The tests that need it will be skipped."

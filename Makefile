PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo quick test lint vscode

# Exit status 1 means that msfix found something, which is what the demo is for.
demo: $(VENV)/.msfix
	cd fixtures/demo && { ../../$(BIN)/msfix --dry-run src || test $$? -eq 1; }

# They start a process for each test, or only compare with MindSpore. `make test` runs them.
NOT_QUICK := bot cli lsp test_packaging.py interpreter/test_limits.py library/oracle/test_operators.py

quick: $(VENV)/.test-tools
	$(BIN)/pytest -n auto -r fE --without-mindspore $(addprefix --ignore tests/,$(NOT_QUICK))

test: $(VENV)/.test-tools $(VENV)/.mindspore
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.test-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache

# Needs Node.js. It writes editors/vscode/msfix.vsix.
vscode:
	cd editors/vscode && npm install --no-package-lock --omit dev \
		&& npx --yes @vscode/vsce@3 package --allow-missing-repository --skip-license --out msfix.vsix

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

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraints requirements.lock

.PHONY: demo test check benchmarks generated lock

demo: .venv/installed
	$(BIN)/clickflock demo

test: .venv/installed-dev
	$(BIN)/python -m tests.support.warm_up
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-dev
	$(INSTALL) --group peers
	$(BIN)/python -m tests.benchmarks $(ARGS)

generated: .venv/installed-dev
	$(BIN)/python -m schemas.generate
	$(BIN)/python -m deploy.generate

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --generate-hashes --python-version 3.11 \
		--all-extras --group dev --custom-compile-command "make lock" -o requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable . --group dev
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: book test lint unit chapters stored pages bench lock

book: $(INSTALLED)  ## Rerun every chapter and render the site
	$(BIN)/riskbounds build

# Everything that CI checks. Linting and rendering use one core each, so they share the machine.
test: $(INSTALLED)
	$(MAKE) -j2 lint stored
	$(MAKE) unit chapters pages

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

unit: $(INSTALLED)
	$(BIN)/pytest -q -n auto --dist worksteal -m "not site"

chapters: $(INSTALLED)
	$(BIN)/riskbounds check

stored: $(INSTALLED)
	$(BIN)/riskbounds build --stored --out _build/stored

pages: $(INSTALLED)
	$(BIN)/pytest -q -n auto --dist worksteal -m site tests/site --site _build/stored

bench: $(INSTALLED)
	set -e; for script in tests/benchmarks/bench_*.py; do $(BIN)/python $$script; done

lock:  ## Needs uv
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.txt

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "riskbounds needs Python 3.11 or later; try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --no-compile -r requirements.txt -e .
	@# pip would compile on one core. A few packages ship templates that are not valid Python.
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@

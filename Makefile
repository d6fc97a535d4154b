PYTHON ?= python3
BIN := .venv/bin
# The tests start many processes, so bytecode is kept even where the environment turns that off.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-quick lint samples references

run: .venv/.installed
	$(BIN)/python -m core app

test: .venv/.installed-dev
	$(PYTEST)

# About a minute on 2 cores: no head is trained, and the pages run without a browser.
test-quick: .venv/.installed-dev
	$(PYTEST) -m "not slow"

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Trains the bundled studies again, with real BERT-base. It measures their costs too, so keep the machine quiet.
samples: .venv/.installed
	for name in sample sample-entities; do \
		$(BIN)/python -m core run $$name --device cpu --out build/$$name && \
		rm -rf core/bundled/studies/$$name && mv build/$$name core/bundled/studies/ || exit 1; \
	done

# Trains the reference studies, for some hours, and bundles them. It too needs a quiet machine.
references: .venv/.installed
	$(BIN)/python -m benchmarks.references
	$(BIN)/python -m benchmarks.bundled_costs

.venv/.installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/.installed-dev: .venv/.installed tests/requirements.txt
	$(BIN)/python -m pip install -r requirements.txt -r tests/requirements.txt
	touch $@

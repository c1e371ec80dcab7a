PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist loadfile

.PHONY: demo test test-slow test-stacks lint speed ladder

demo: .venv/installed
	$(BIN)/future-energy demo

test: .venv/installed
	$(PYTEST) -m "not slow" --ignore tests/stacks

test-slow: .venv/installed
	$(PYTEST) -m slow --ignore tests/stacks

# With the oldest Gymnasium and PettingZoo that are declared; .venv has the newest.
test-stacks: .venv-stacks/installed
	OMP_NUM_THREADS=1 .venv-stacks/bin/python -m pytest -n auto -m "not slow" \
		tests/stacks tests/envs tests/contract/test_libraries.py tests/powerline/test_simultaneous_play.py

speed: .venv-peers/installed
	.venv-peers/bin/python benchmarks/speed.py

ladder: .venv/installed
	$(BIN)/python benchmarks/ladder.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,table,cluster,dev]"
	touch $@

# An environment that sees .venv beneath its own packages, so that torch is installed once.
SITE := -c "import sysconfig; print(sysconfig.get_path('purelib'))"
.venv-%/installed: requirements/%.txt .venv/installed
	$(PYTHON) -m venv .venv-$*
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" \
		> "$$(.venv-$*/bin/python $(SITE))/beneath.pth"
	.venv-$*/bin/pip install --quiet --requirement $<
	touch $@

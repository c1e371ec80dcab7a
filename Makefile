PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest
SPREAD := -n auto --dist loadfile --ignore tests/stacks
QUICK := $(SPREAD) -m "not slow"
TEST_TOOLS := coverage grimp hypothesis pytest pytest-xdist

.PHONY: demo test test-slow test-stacks test-windows test-arm test-lowest test-newest-numba test-without-torch
.PHONY: gpu-check coverage faults docs lint speed baselines findings

demo: .venv/installed-for-demo
	$(BIN)/future-energy demo

test: .venv/installed
	$(PYTEST) $(QUICK)

test-slow: .venv/installed
	$(PYTEST) $(SPREAD) -m slow

# With the oldest Gymnasium and PettingZoo that are declared; .venv has the newest.
test-stacks: .venv-stacks/installed
	OMP_NUM_THREADS=1 .venv-stacks/bin/python -m pytest -n auto -m "not slow" \
		tests/stacks tests/envs tests/contract/test_libraries.py tests/games/powerline/test_simultaneous_play.py

# Windows' own `make test`, under Wine. The script says what it needs.
test-windows:
	PYTHON=$(PYTHON) tests/platforms/elsewhere.sh windows make.bat test

# On 64-bit Arm Linux, under QEMU.
test-arm:
	PYTHON=$(PYTHON) tests/platforms/elsewhere.sh arm -m pytest tests/golden/test_playthroughs.py

# With the oldest version of each dependency that pyproject.toml allows.
test-lowest: .venv-lowest/installed
	OMP_NUM_THREADS=1 .venv-lowest/bin/python -m pytest $(QUICK)

# With the newest Numba, even beyond the range in pyproject.toml: run it before widening that.
test-newest-numba: .venv-newest-numba/installed
	.venv-newest-numba/bin/pip install --quiet --upgrade --requirement requirements/newest-numba.txt
	OMP_NUM_THREADS=1 .venv-newest-numba/bin/python -m pytest $(QUICK)

# Without the extra `train`, and with the newest version of each dependency.
test-without-torch:
	$(PYTHON) -m venv --clear .venv-without-torch
	.venv-without-torch/bin/pip install --quiet uv
	.venv-without-torch/bin/python -m uv pip install --quiet --editable ".[table,chat,parquet,tune]" $(TEST_TOOLS)
	OMP_NUM_THREADS=1 .venv-without-torch/bin/python -m pytest $(QUICK)

# Of the rules, run as plain Python by the tests that are quick enough for that.
coverage: .venv/installed
	NUMBA_DISABLE_JIT=1 $(BIN)/coverage run --include="future_energy_env/games/*/engine/*" -m pytest \
		-k "not parallel and not lay_the_fuel_out" \
		tests/games/future_energy/test_*_examples.py tests/games/future_energy/test_owed_contract.py \
		tests/games/future_energy/test_rare_rules.py tests/games/future_energy/test_observation.py \
		tests/games/power_grid/test_auctions.py tests/games/power_grid/test_building.py \
		tests/games/power_grid/test_fuel_and_power.py tests/games/power_grid/test_options.py \
		tests/games/power_grid/test_steps_and_end.py tests/games/power_grid/test_strict_storage.py \
		tests/games/powerline/test_rulebook_examples.py tests/games/powerline/test_scoring_tiles.py \
		tests/games/powerline/test_simultaneous_play.py tests/golden/test_playthroughs.py
	$(BIN)/coverage report --show-missing --skip-covered --precision=1

faults: .venv/installed
	$(BIN)/python -m tests.games.future_energy.faults

docs: .venv/installed
	rm -rf site
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs --fresh-env --doctree-dir build/doctrees . site

gpu-check: .venv/installed-for-demo
	$(BIN)/python benchmarks/gpu_check.py

speed: .venv-peers/installed
	.venv-peers/bin/python benchmarks/speed.py
	.venv-peers/bin/python benchmarks/against_release.py --only our_

baselines: .venv/installed
	$(BIN)/python benchmarks/baselines.py

findings: .venv/installed
	$(BIN)/python benchmarks/findings.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed-for-demo: pyproject.toml constraints.txt
	@$(PYTHON) requirements/install.py .venv train
	@touch $@

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) requirements/install.py .venv train,table,cluster,minari,openspiel,chat,parquet,tune,dev
	@touch $@ .venv/installed-for-demo

.venv-lowest/installed: .venv/installed
	rm -rf .venv-lowest
	$(BIN)/python requirements/install.py .venv-lowest train,table,cluster,minari,openspiel,chat,parquet,tune --lowest
	.venv-lowest/bin/pip install --quiet $(TEST_TOOLS)
	touch $@

# An environment that sees .venv beneath its own packages, so that torch is installed once.
SITE := -c "import sysconfig; print(sysconfig.get_path('purelib'))"
.venv-%/installed: requirements/%.txt .venv/installed
	$(PYTHON) -m venv .venv-$*
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" \
		> "$$(.venv-$*/bin/python $(SITE))/beneath.pth"
	.venv-$*/bin/pip install --quiet --requirement $<
	touch $@

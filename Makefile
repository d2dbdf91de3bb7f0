# Each target builds its own environment under .venv/, so `make check` never installs torch.
PYTHON ?= python3
CORE = tests/files tests/weights tests/bounds tests/heavytails
# The kernel, the reader, each prover and the search, less their long benchmarks.
ENGINE = tests/verify/soundness $(patsubst %,tests/verify/test_%.py,\
	envelope exp_log interface kernel laws proofs reader runs_apart several_sizes squares tables)
LOWEST = tests/estimators tests/verify tests/plots tests/cli/test_evaluate.py tests/report/test_mathml.py

.PHONY: check quick test lint docs lowest record gallery

check: .venv/check/ready
	@.venv/check/bin/drotheory check $(ARGS)

# Many tests start Python, which would compile the package each time if it may not write bytecode.
# Each worker has a core, so more threads would only spin.
PYTEST = .venv/test/bin/python -m compileall -q drotheory && \
	OMP_NUM_THREADS=1 .venv/test/bin/pytest -q -n auto --dist worksteal

quick: .venv/test/ready
	$(PYTEST) $(CORE) $(ENGINE) $(ARGS)

test: .venv/test/ready
	$(PYTEST) $(ARGS)

docs: .venv/docs/ready
	@mkdir -p build/manual
	@ln -sf ../../README.md ../../CHANGELOG.md ../../docs ../../figures build/manual/
	PATH="$(CURDIR)/.venv/docs/bin:$$PATH" mkdocs build
	@echo "To read it: $(PYTHON) -m http.server --bind 127.0.0.1 --directory build/site"

lowest: .venv/lowest/ready
	OMP_NUM_THREADS=1 .venv/lowest/bin/pytest -q -n auto $(CORE) $(LOWEST) $(ARGS)

record: .venv/check/ready
	.venv/check/bin/drotheory check --brief --out checks/verdicts.json

gallery: .venv/check/ready
	rm -f figures/*.png
	.venv/check/bin/drotheory figures --out figures
	.venv/check/bin/drotheory check checks/examples/envelopes.py --along n=2:100 --plot figures/envelope

lint: .venv/test/ready
	.venv/test/bin/ruff check .
	.venv/test/bin/ruff format --check .
	.venv/test/bin/mypy
	.venv/test/bin/lint-imports

.venv/check/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -e .
	@touch $@

.venv/test/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -c constraints.txt -e '.[train,cluster,dev]'
	@touch $@

.venv/docs/ready: docs/site/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $<
	@touch $@

# Each dependency at the least version that pyproject.toml allows, and no torch.
.venv/lowest/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -n '/^dependencies/,/^]/s/^ *"\([^>]*\)>=\([0-9.]*\).*/\1==\2/p' $< > $(@D)/pins.txt
	$(@D)/bin/pip install -q -c $(@D)/pins.txt -e . cvc5 pandas pytest pytest-xdist
	@touch $@

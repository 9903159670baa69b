# Needs Python 3.11 or later and Rust. Everything else goes into $(VENV) on first use.

PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
FLOORS := $(VENV)-floors
TOOLS := $(VENV)/.tools
NATIVE := python/antlearn/_native.abi3.so
# The directories are listed too, so that removing a source file also rebuilds.
RUST_SOURCES := Cargo.toml Cargo.lock $(wildcard rust/*/Cargo.toml) $(shell find rust/*/src)

.PHONY: run test bench build lint lint-rust lint-python test-rust test-python test-floors

run: build
	$(BIN)/antlearn select
	$(BIN)/antlearn stack

# The release build and mypy each leave a core idle, so other work goes beside them.
test:
	$(MAKE) --jobs 2 build test-rust lint-rust
	$(MAKE) --jobs 2 lint-python test-python

bench:
	cargo bench --locked --features criterion

build: $(NATIVE)

lint: lint-rust lint-python

lint-rust: $(TOOLS)
	@(cargo fmt --version && cargo clippy --version) >/dev/null 2>&1 \
		|| rustup component add rustfmt clippy
	cargo fmt --all --check
	PYO3_PYTHON="$(abspath $(BIN))/python" \
		cargo clippy --locked --workspace --all-targets --all-features --profile test -- -D warnings

lint-python: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy --strict
	$(BIN)/python -m mypy.stubtest --mypy-config-file .ci/stubtest.ini antlearn._native

test-rust:
	cargo test --locked

# Many tests start a process, which should neither compile the package again nor take every core.
test-python: build
	$(BIN)/python -m compileall -q python
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

# An environment of its own gets the lowest release of each dependency that pyproject.toml allows.
test-floors: $(TOOLS)
	$(PYTHON) -m venv --clear $(FLOORS)
	$(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
		print(*project["dependencies"], *project["optional-dependencies"]["dask"], sep="\n")' \
		| sed 's/>=/==/' > $(FLOORS)/floors.txt
	$(BIN)/maturin build --release --locked --out $(FLOORS)/wheel
	$(BIN)/python -m pip --python $(FLOORS) install --quiet --group test \
		--requirement $(FLOORS)/floors.txt $(FLOORS)/wheel/*.whl
	OMP_NUM_THREADS=1 $(FLOORS)/bin/pytest -n 2 tests

$(TOOLS): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "antlearn needs Python 3.11 or later: try make PYTHON=python3.11" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
# pip reads dependency groups from 25.1 on.
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

# maturin refuses to run when a conda environment is active beside the virtual one.
$(NATIVE): $(TOOLS) $(RUST_SOURCES)
	env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" $(BIN)/maturin develop --release --locked
	touch -c $@

# Needs Python 3.11 or later and Rust. Everything else goes into $(VENV) on first use.

PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
FLOORS := $(VENV)-floors
TOOLS := $(VENV)/.tools
NATIVE := python/antlearn/_native.abi3.so
# The directories are listed too, so that removing a source file also rebuilds.
RUST_SOURCES := Cargo.toml Cargo.lock $(wildcard rust/*/Cargo.toml) $(shell find rust/*/src)
# Prints the package's dependencies, one on each line.
DEPENDENCIES := $(BIN)/python -c 'import tomllib; \
	project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*project["dependencies"], *project["optional-dependencies"]["dask"], sep="\n")'

.PHONY: run test bench build bytecode test-rust test-python test-floors
.PHONY: lint lint-rust lint-bindings lint-types lint-python

run: build
	$(BIN)/antlearn panel
	$(BIN)/antlearn stack

# The release build often leaves a core idle, so the checks that do not need it go beside it.
test:
	$(MAKE) --jobs 2 $(TOOLS) test-rust
	$(MAKE) --jobs 2 build lint-rust lint-types bytecode
	$(MAKE) --jobs 2 test-python lint-bindings lint-python

bench:
	cargo bench --locked --features criterion

build: $(NATIVE)

lint: lint-rust lint-bindings lint-types lint-python

lint-rust:
	@(cargo fmt --version && cargo clippy --version) >/dev/null 2>&1 \
		|| rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --all-targets --features criterion --profile test -- -D warnings

# Clippy on the bindings and on the core's `evidence` feature. `cargo clippy` would spend minutes
# on compiling faer again, so this reuses the release build. As an rlib, the unoptimised output
# cannot take the place of the real library.
lint-bindings: build lint-rust
	PYO3_PYTHON="$(abspath $(BIN))/python" \
	RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings \
		cargo rustc --locked --release --package antlearn-bindings --crate-type rlib \
		--config profile.release.package.antlearn-core.opt-level=0 \
		--config profile.release.package.antlearn-bindings.opt-level=0

lint-types: $(TOOLS)
	$(BIN)/mypy --strict

lint-python: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m mypy.stubtest --mypy-config-file .ci/stubtest.ini antlearn._native

# Or each process of the tests would compile the largest libraries for itself.
bytecode: $(TOOLS)
	cd $(VENV)/lib/python3*/site-packages && $(abspath $(BIN))/python -m compileall -q -x /tests/ \
		dask distributed matplotlib narwhals numpy openpyxl pandas polars scipy sklearn

test-rust:
	cargo test --locked

# Many tests start a process, which should neither compile its imports again nor take every core.
test-python: build
	env -u PYTHONDONTWRITEBYTECODE OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

# An environment of its own gets the lowest release of each dependency that pyproject.toml allows.
test-floors: $(TOOLS)
	$(PYTHON) -m venv --clear $(FLOORS)
	$(DEPENDENCIES) | sed 's/>=/==/' > $(FLOORS)/floors.txt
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
	$(DEPENDENCIES) > $(VENV)/dependencies.txt
	$(BIN)/python -m pip install --quiet --no-compile --group dev \
		--requirement $(VENV)/dependencies.txt
	touch $@

# maturin refuses to run when a conda environment is active beside the virtual one.
$(NATIVE): $(TOOLS) $(RUST_SOURCES)
	env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" $(BIN)/maturin develop --release --locked
	touch -c $@

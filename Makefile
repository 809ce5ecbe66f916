# Every target sets up what it needs in .venv. Only Python 3.14 and Rust 1.100 must be installed.
PYTHON ?= python3
BIN := .venv/bin

export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
# maturin refuses to choose between two active environments.
unexport CONDA_PREFIX
# cargo cannot reach the job server of a parallel make.
unexport MAKEFLAGS MFLAGS

.PHONY: demo test test-python test-rust lint bench build develop clean

demo: build
	$(BIN)/mirsift annotate examples/mir-309-cluster.fa --species Dme \
		--reads examples/simulated-reads.fq.gz -o build/demo
	@cut -f 2,4-6,8 build/demo/mirnas.tsv

test: test-python test-rust

test-python: develop
	$(BIN)/pytest
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml mirsift._core

test-rust: develop
	cargo test --locked --lib

lint: develop
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cargo fmt --check
	cargo clippy --locked --features python --all-targets -- -D warnings

bench: develop .venv/vienna-2.6.4 .venv/mirsift-0.1.0 .venv/mirmachine
	$(BIN)/pip install --quiet networkx rdkit
	$(BIN)/pip install --quiet --no-deps iFeatureOmegaCLI==1.0.2
	MIRSIFT_MIRMACHINE=$(VIRTUAL_ENV)/mirmachine \
	MIRSIFT_RELEASED=$(VIRTUAL_ENV)/mirsift-0.1.0/bin/python \
	MIRSIFT_VIENNA=$(VIRTUAL_ENV)/vienna-2.6.4 $(BIN)/python benches/run.py $(AREAS)

build: $(BIN)/maturin
	$(BIN)/maturin develop --release --locked

develop: $(BIN)/maturin
	$(BIN)/maturin develop --release --locked --extras plot,dask,test

$(BIN)/maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "maturin>=1.17,<2"

.venv/vienna-2.6.4: | $(BIN)/maturin
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet viennarna==2.6.4

.venv/mirsift-0.1.0: | $(BIN)/maturin
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet "mirsift[plot] @ git+file://$(CURDIR)@95066c8"

.venv/mirmachine: | $(BIN)/maturin
	$(BIN)/pip install --quiet --no-deps --target $@ MirMachine==0.3.0.5

clean:
	rm -rf .venv target build dist python/mirsift/_core*.so

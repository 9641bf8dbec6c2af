PYTHON ?= python3
VENV ?= .venv
TENSORFLOW ?= tensorflow-cpu==2.22.0
BIN := $(VENV)/bin

# The releases that `make matrix` builds and tests, each in an environment of its own.
RELEASES ?= tensorflow-cpu==2.16.2 tensorflow==2.19.1 tensorflow-cpu==2.21.0 tensorflow-cpu==2.22.0
MATRIX ?= test-examples
# Tests that need an older release take its wheel from here, and skip without it.
export TFRAW_TEST_WHEELS ?= $(abspath build/wheels)
# Likewise the tests on JavaCPP's own Javadoc pages, which are not ours to ship.
export TFRAW_TEST_LISTINGS ?= $(abspath ../shared/listings)
# The tests that `make test-cffi` runs again on the cffi engine.
ON_CFFI ?= generator reference lifetimes callbacks kernel/cases_of_values.py
# The oldest and the newest Python that TENSORFLOW has wheels for, and the newest GCC.
PYTHONS ?= python3.10 python3.14
NEWEST_CXX ?= g++-16

# `make jdk` installs this one, for the tests and the benchmark of Java.
JDK := $(abspath build/jdk/lib/jvm)
ifneq ($(wildcard $(JDK)),)
export JAVA_HOME := $(JDK)
endif

.PHONY: jdk docs pictures dist pythons toolchains
.PHONY: demo test test-long test-cffi test-examples lint build matrix wheels bench sweep sweep-asan survey judge

demo: build
	$(BIN)/python examples/kernel_context.py

test: build
	$(BIN)/python -m pytest -n 2 --dist loadfile -m 'not long'

test-long: build
	$(BIN)/python -m pytest -n 2 --dist loadfile -m long

test-cffi: build
	TFRAW_ENGINE=cffi $(BIN)/python -m pytest -n 2 --dist loadfile $(addprefix tests/,$(ON_CFFI))

test-examples: build
	$(BIN)/python -m pytest -n 2 -m example

matrix:
	for release in $(RELEASES); do \
	  $(MAKE) $(MATRIX) TENSORFLOW=$$release VENV=.venv-$${release##*==} || exit; \
	done

wheels: $(VENV)/installed
	$(BIN)/python -m pip download --quiet --no-deps --dest '$(TFRAW_TEST_WHEELS)' tensorflow-cpu==2.16.2 \
	  --only-binary=:all: --python-version 3.11
	$(BIN)/python -m pip download --quiet --no-deps --dest '$(TFRAW_TEST_WHEELS)' tensorflow==1.15.5 \
	  --only-binary=:all: --python-version 3.7 --platform manylinux2010_x86_64

# What a release uploads. TensorFlow's libraries stay in TensorFlow's own wheel.
dist: build
	$(BIN)/python -m pip install --quiet 'auditwheel>=6.2' patchelf twine
	rm -rf dist build/dist
	$(BIN)/python -m build --outdir build/dist
	$(BIN)/tfraw wheel --out build/dist
	for wheel in build/dist/*.whl; do \
	  PATH='$(abspath $(BIN))':"$$PATH" auditwheel repair --exclude 'libtensorflow_*' --wheel-dir dist $$wheel || exit; \
	done
	cp build/dist/*.tar.gz dist
	$(BIN)/twine check --strict dist/*
	TFRAW_TEST_DIST='$(abspath dist)' $(BIN)/python -m pytest tests/shipping/test_dist.py

# The examples on the same build, with the lowest declared version of each dependency that has a wheel there.
# TensorFlow 2.22 declares NumPy 1.26, but its own Python crashes with it.
pythons: build
	$(BIN)/python -m pip install --quiet uv
	for python in $(PYTHONS); do \
	  env=build/$${python##*/}; \
	  $(BIN)/uv venv --quiet --clear --python $$python $$env && \
	  $(BIN)/uv pip install --python $$env --resolution lowest-direct --only-binary :all: -r pyproject.toml '$(TENSORFLOW)' 'numpy>=2' && \
	  $(BIN)/uv pip freeze --python $$env > $$env/lowest.txt && \
	  $(BIN)/uv pip install --quiet --python $$env -c $$env/lowest.txt --reinstall-package tfraw . hypothesis jsonschema numba pytest && \
	  $$env/bin/python -m pytest -m example || exit; \
	done

# Needs NEWEST_CXX, and Debian's g++-aarch64-linux-gnu and qemu-user.
toolchains: build
	$(BIN)/python -m pip download --quiet --no-deps --dest build/aarch64 '$(subst -cpu,,$(TENSORFLOW))' \
	  --only-binary=:all: --python-version 3.11 --platform manylinux_2_27_aarch64
	TFRAW_TEST_CXX='$(NEWEST_CXX)' TFRAW_TEST_AARCH64="$$(ls build/aarch64/*-$(lastword $(subst ==, ,$(TENSORFLOW)))-*.whl)" \
	  $(BIN)/python -m pytest -n 2 tests/shipping/test_other_toolchains.py

# Debian's JDK is older than the Foreign Function API.
jdk:
	test -x '$(JDK)/bin/javac' || micromamba create --yes --quiet --prefix '$(abspath build/jdk)' --channel conda-forge 'openjdk>=22'

docs: build
	$(BIN)/mkdocs build --quiet

# Needs Graphviz.
pictures: build
	$(BIN)/python -m pip install --quiet matplotlib
	$(BIN)/python -m manual.pictures

bench: build
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m bench

sweep: build
	$(BIN)/python -m sweep; calls=$$?; $(BIN)/python -m sweep.programs && exit $$calls

# Abseil and protobuf would change their layouts if they saw the sanitizer's macro.
sweep-asan: $(VENV)/installed
	CFLAGS=-fsanitize=address $(BIN)/python -m pip install --quiet --no-deps --upgrade --target build/asan/engine .
	CXX="g++ -fsanitize=address -U__SANITIZE_ADDRESS__" $(BIN)/tfraw build --out build/asan/bindings
	LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0:symbolize=0:allocator_may_return_null=1:max_free_fill_size=4096:free_fill_byte=165 \
	  PYTHONPATH=build/asan/engine TFRAW_BUILD=build/asan/bindings $(BIN)/python -m sweep.programs $(PROGRAMS)

survey: build
	$(BIN)/python -m sweep.survey

# Needs Debian's libtinyxml2-dev and libleveldb-dev.
judge: build
	TFRAW_TEST_SEEDS=60 TFRAW_TEST_LIBRARIES=1 $(BIN)/python -m pytest -rP tests/generator -k 'grammar or libraries'

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

build: $(VENV)/installed
	$(BIN)/tfraw build

$(VENV)/installed: pyproject.toml hatch_build.py $(wildcard ffi/tfraw_ffi/native/* tfraw/native/*) $(addprefix shim/tfraw_shim/include/,tfraw/runtime.h tfraw/values.h tfraw_shim/call_slots.h)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]' '$(TENSORFLOW)'
	touch $@

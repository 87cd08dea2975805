# Each target works alone on a fresh Debian 12. It installs the system packages that are missing,
# makes .venv, and builds in build/, which serves the Python module, the tests and the benchmarks.

BUILD_PACKAGES := ca-certificates ccache clang-19 cmake git lld-19 llvm-19-dev ninja-build \
	pkg-config python3-dev python3-venv libbenchmark-dev libboost-graph1.81-dev libfmt-dev \
	libgmock-dev libgtest-dev libhwy-dev libmd-dev libre2-dev libsqlite3-dev libtbb-dev \
	libutf8proc-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
LINT_PACKAGES := clang-format-19 clang-tidy-19
SANITIZER_PACKAGES := libclang-rt-19-dev

JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
PYTHON := .venv/bin/python
CONFIGURE := cmake -S . -G Ninja -DPython_EXECUTABLE="$(CURDIR)/$(PYTHON)"
CTEST := ctest --parallel $(JOBS) --output-on-failure --no-tests=error --test-dir
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q
CPP_FILES = $(shell find . \( -path './build*' -o -path './.*' \) -prune -o \
	\( -name '*.cpp' -o -name '*.h' \) -print)

# $(call install,PACKAGES) calls apt only if one of them is missing.
define install
@missing=$$(for package in $(1); do \
	dpkg-query -W -f='$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed \
	|| echo $$package; done); \
if [ -n "$$missing" ]; then \
	echo Installing $$missing; \
	$(APT) update && $(APT) install -y --no-install-recommends $$missing; fi
endef

.PHONY: all demo test validate check fuzz sanitize bench lint packages everything
.NOTPARALLEL:

# .venv/bin/crosswind and .venv/bin/python, ready to use.
all: build/build.ninja
	cmake --build build --parallel $(JOBS) --target _crosswind

demo: all
	.venv/bin/crosswind demo --out demo

# CTest hides what GoogleTest skipped, so that comes from its log. pytest names its own.
test: everything
	$(CTEST) build
	@! grep -h SKIPPED build/Testing/Temporary/LastTest.log || echo 'C++ tests were skipped.'
	$(PYTHON) -m pytest

# The built-in workloads at SF1 under every planner and executor, and TPC-H more widely.
# Takes several minutes.
validate: all
	$(PYTHON) tests/python/validate.py build/validation

# Generated queries against DuckDB. Options go in ARGS, as in: make check ARGS='--seed 1'
check: all
	.venv/bin/crosswind check --queries 100000 --workers $(JOBS) $(ARGS)

# The corpus grows from run to run. An input that fails is left in build-fuzz/.
fuzz: .venv/installed
	$(call install,$(SANITIZER_PACKAGES))
	$(CONFIGURE) -B build-fuzz -DCROSSWIND_SANITIZE=ON -DCROSSWIND_FUZZ=ON
	cmake --build build-fuzz --parallel $(JOBS) --target sql_fuzzer
	$(PYTHON) tests/fuzz/prepare.py build-fuzz
	cd build-fuzz && tests/sql_fuzzer -dict=sql.dict -max_len=4096 -len_control=0 -timeout=20 \
		-max_total_time=$(FUZZ_SECONDS) corpus

sanitize: .venv/installed
	$(call install,$(SANITIZER_PACKAGES))
	$(CONFIGURE) -B build-sanitize -DCROSSWIND_SANITIZE=ON
	cmake --build build-sanitize --parallel $(JOBS)
	$(CTEST) build-sanitize

# Google Benchmark's options go in ARGS, as in: make bench ARGS=--benchmark_filter=Scan
bench: build/build.ninja
	cmake --build build --parallel $(JOBS) --target bench/all
	set -e; for name in $(basename $(wildcard bench/*.cpp)); do build/$$name $(ARGS); done

# clang-tidy needs the files that the build generates.
lint: all
	$(call install,$(LINT_PACKAGES))
	@clang-format-19 --dry-run --Werror $(CPP_FILES)
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	@run-clang-tidy-19 -quiet -j $(JOBS) -p build \
		$(foreach file,$(filter %.cpp,$(CPP_FILES)),'$(file:.%=%)$$')

everything: build/build.ninja
	cmake --build build --parallel $(JOBS)

packages:
	$(call install,$(BUILD_PACKAGES))

# Python's half is installed in place, without CMake. A path file then finds the native module in
# build/, so that nothing is compiled twice or copied.
.venv/installed: pyproject.toml | packages
	/usr/bin/python3 -m venv .venv
	$(PYTHON) -m pip install --editable '.[dev,hyper]' \
		--config-settings wheel.cmake=false --config-settings editable.mode=inplace
	echo "$(CURDIR)/build/python" > "$$($(PYTHON) -c \
		'import sysconfig; print(sysconfig.get_path("purelib"))')/crosswind-build.pth"
	touch $@

build/build.ninja: .venv/installed
	$(CONFIGURE) -B build
	touch $@

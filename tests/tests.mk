# Tests and lint. Folders under tests/ add their own targets in their own .mk files.

PYTHON ?= python3
export PYTHONDONTWRITEBYTECODE = 1
export GPUACCT_CONFIG = /dev/null
export GPUACCT_TEST_BUILD = $(abspath $(BUILD))

UNIT_SOURCES = $(sort $(wildcard tests/unit/*/*.c))
UNITS = $(UNIT_SOURCES:%.c=$(BUILD)/%)
SANITIZER_FLAGS = -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all

.PHONY: test test-unit test-behaviour test-sanitizers test-slurm test-releases
.PHONY: lint lint-format lint-tidy lint-types lint-shell lint-python lint-man lint-layers lint-headers format

$(UNITS): %: %.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS) $(LDLIBS)

$(BUILD)/tests/%.o: ALL_CPPFLAGS += -Itests

test: test-unit test-behaviour

test-unit: $(UNITS)
	@status=0; for unit in $(UNITS); do $$unit || status=1; done; exit $$status

# ONLY=WORD runs the tests whose file, class or name has that word.
test-behaviour: $(PROGRAM)
	$(PYTHON) tests/support/run.py tests/behaviour $(ONLY)

test-sanitizers:
	$(MAKE) test BUILD=$(BUILD)/asan CFLAGS='$(SANITIZER_FLAGS) -fsanitize=address,undefined'

test-slurm: $(PROGRAM)
	$(PYTHON) tests/support/run.py tests/slurm $(ONLY)

# Debian's suites with Slurm 20.11, 24.11 and 26.05. This machine's own Slurm is tested too.
SUITES = bullseye trixie forky

test-releases: test-slurm
	for suite in $(SUITES); do \
		tests/lab/in-suite $$suite -- make -s -j"$$(nproc)" test-slurm BUILD=$(BUILD)/$$suite \
			CFLAGS=-O1 ONLY='$(ONLY)' || exit; \
	done

C_FILES = $(SOURCES) $(sort $(shell find tests -name '*.c'))
HEADERS = $(sort $(shell find include src tests -name '*.h'))
SCRIPTS = $(shell grep -rlE '^.!/(usr/)?bin/(env )?(ba)?sh' .ci .packaging man/examples tests 2>/dev/null)
PYTHON_FILES = $(sort $(shell find .ci .packaging man/examples tests -name '*.py'; \
	grep -rlE '^.!/usr/bin/(env )?python' .ci .packaging man/examples tests))

lint: lint-format lint-types lint-tidy lint-shell lint-python lint-man lint-layers lint-headers

format:
	@clang-format -i $(C_FILES) $(HEADERS)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(HEADERS)

lint-types:
	$(MAKE) -s all CC=gcc BUILD=$(BUILD)/lint/gcc CFLAGS='-O2 -Werror'
	$(MAKE) -s all CC=clang BUILD=$(BUILD)/lint/clang CFLAGS='-O0 -Werror'

lint-tidy: $(C_FILES:%=$(BUILD)/lint/%.tidy)

$(BUILD)/lint/%.tidy: % $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -Itests -std=c11 >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

lint-shell:
	shellcheck $(SCRIPTS)

# The list has the files that are older than this check, and never grows.
lint-python:
	flake8 --max-line-length 120 $(filter-out $(shell cat tests/support/flake8-exempt),$(PYTHON_FILES))

lint-man:
	mandoc -T lint -W warning man/*.[1-8]

lint-layers: $(OBJECTS)
	tests/support/check-layers $(OBJECTS)

# All headers as one, so that no two give one name two meanings.
lint-headers:
	@printf '#include "%s"\n' $(filter-out tests/%,$(HEADERS)) | \
		$(CC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) -Werror -fsyntax-only -x c -

-include $(UNITS:=.d)

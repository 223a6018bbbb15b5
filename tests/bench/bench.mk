# make bench [OLD_SCRIPT=PATH] [DUCKDB=PATH]: README.md beside this file has the method.
# make bench-NAME runs one of its parts. SMALL=1 leaves out what is ten times the size.

DUCKDB ?= duckdb
PANDAS_PYTHON ?= /usr/bin/python3
BENCH_FOLDER ?= $(BUILD)/bench
BENCHES = files questions history night measures statements growth unused

BENCH_SIZE = $(if $(SMALL),--small)
BENCH_files = --duckdb $(DUCKDB) --pandas-python $(PANDAS_PYTHON) \
	$(BENCH_SIZE) $(if $(OLD_SCRIPT),--old-script $(OLD_SCRIPT))
BENCH_questions = --duckdb $(DUCKDB) $(BENCH_SIZE)
BENCH_measures = $(BENCH_questions)
BENCH_history = $(BENCH_questions)
BENCH_unused = $(BENCH_SIZE)
BENCH_night = $(BUILD)/bench/sacct

.PHONY: bench $(BENCHES:%=bench-%)

bench: $(PROGRAM)
	for name in $(BENCHES); do $(MAKE) bench-$$name || exit; done

$(BENCHES:%=bench-%): bench-%: $(PROGRAM)
	@mkdir -p $(BENCH_FOLDER)
	$(PYTHON) tests/bench/$*.py $(PROGRAM) $(BENCH_FOLDER) $(BENCH_$*)

bench-night: $(BUILD)/bench/sacct

$(BUILD)/bench/sacct: tests/bench/sacct_stand_in.c | $(ASKED_DEPS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) -O2 -o $@ $^

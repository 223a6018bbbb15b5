# make bench [OLD_SCRIPT=PATH] [DUCKDB=PATH]: README.md beside this file has the method.
# make bench-NAME runs one of its parts. SMALL=1 leaves out what is ten times the size.

DUCKDB ?= duckdb
PANDAS_PYTHON ?= /usr/bin/python3
BENCHES = files questions history night measures statements growth unused

BENCH_files = --duckdb $(DUCKDB) --pandas-python $(PANDAS_PYTHON) \
	$(if $(OLD_SCRIPT),--old-script $(OLD_SCRIPT))
BENCH_measures = $(if $(SMALL),--small)
BENCH_questions = --duckdb $(DUCKDB) $(BENCH_measures)
BENCH_history = $(BENCH_questions)
BENCH_unused = $(BENCH_measures)
BENCH_night = $(BUILD)/bench/sacct

.PHONY: bench $(BENCHES:%=bench-%)

bench: $(PROGRAM)
	for name in $(BENCHES); do $(MAKE) bench-$$name || exit; done

$(BENCHES:%=bench-%): bench-%: $(PROGRAM)
	@mkdir -p $(BUILD)/bench
	$(PYTHON) tests/bench/$*.py $(PROGRAM) $(BUILD)/bench $(BENCH_$*)

bench-night: $(BUILD)/bench/sacct

$(BUILD)/bench/sacct: tests/bench/sacct_stand_in.c | $(ASKED_DEPS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) -O2 -o $@ $^

# make bench [OLD_SCRIPT=PATH] [DUCKDB=PATH]: README.md beside this file has the method.

DUCKDB ?= duckdb
PANDAS_PYTHON ?= /usr/bin/python3
BENCH_STATEMENTS = $(PYTHON) tests/bench/statements.py $(PROGRAM) $(BUILD)/bench
BENCH_QUESTIONS = $(PYTHON) tests/bench/questions.py $(PROGRAM) $(BUILD)/bench --duckdb $(DUCKDB)

.PHONY: bench bench-questions bench-statements

bench: $(PROGRAM)
	$(PYTHON) tests/bench/files.py $(PROGRAM) $(BUILD)/bench --duckdb $(DUCKDB) \
		--pandas-python $(PANDAS_PYTHON) $(if $(OLD_SCRIPT),--old-script $(OLD_SCRIPT))
	$(BENCH_QUESTIONS)
	$(BENCH_STATEMENTS)

bench-questions: $(PROGRAM)
	$(BENCH_QUESTIONS)

bench-statements: $(PROGRAM)
	$(BENCH_STATEMENTS)

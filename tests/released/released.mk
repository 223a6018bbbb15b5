# make test-released: today's program against each released one, built from git's history.

# Oldest first.
RELEASED_COMMITS = d59afd1 633ed28
RELEASED = $(RELEASED_COMMITS:%=$(abspath $(BUILD))/released/%/build/gpuacct)

.PHONY: test-released

$(RELEASED): $(abspath $(BUILD))/released/%/build/gpuacct: | $(ASKED_DEPS)
	@git cat-file -e $*^{commit} || { echo "this needs a clone with its history" >&2; exit 1; }
	@rm -rf $(BUILD)/released/$* && mkdir -p $(BUILD)/released/$*
	git archive $* | tar -x -C $(BUILD)/released/$*
	$(MAKE) -s -C $(BUILD)/released/$* BUILD=build CFLAGS=-O1

test-released: $(PROGRAM) $(RELEASED) $(NVML_STAND_IN)
	GPUACCT_RELEASED='$(RELEASED)' $(PYTHON) tests/support/run.py tests/released $(ONLY)

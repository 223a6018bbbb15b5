# A wrong clock, read errors and kills, for the tests of the archive.

$(BUILD)/stand-in/faults.so: tests/faults/faults_stand_in.c | $(ASKED_DEPS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -U_FORTIFY_SOURCE -std=c11 $(WARNINGS) -O2 -shared -fPIC -o $@ $<

test-behaviour test-slurm: $(BUILD)/stand-in/faults.so

# What the tests in the Slurm lab need besides the program.

$(BUILD)/stand-in/faults.so: tests/slurm/faults_stand_in.c | $(ASKED_DEPS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -U_FORTIFY_SOURCE -std=c11 $(WARNINGS) -O2 -shared -fPIC -o $@ $^

test-slurm: $(BUILD)/stand-in/faults.so

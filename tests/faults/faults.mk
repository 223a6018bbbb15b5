# A wrong clock, read errors and kills, for the model of a site in tests/behaviour/history.

$(BUILD)/stand-in/faults.so: tests/faults/faults_stand_in.c | $(ASKED_DEPS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) -O2 -shared -fPIC -o $@ $<

test-behaviour: $(BUILD)/stand-in/faults.so

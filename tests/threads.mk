# make test-threads: the tests that start threads, under ThreadSanitizer.

THREAD_BUILD = BUILD=$(BUILD)/tsan CFLAGS='$(SANITIZER_FLAGS) -fsanitize=thread'

.PHONY: test-threads

test-threads:
	$(MAKE) $(THREAD_BUILD) $(BUILD)/tsan/tests/unit/base/ordered_pool all
	$(BUILD)/tsan/tests/unit/base/ordered_pool
	$(MAKE) $(THREAD_BUILD) test-behaviour ONLY=test_large_files.Threads
	$(MAKE) $(THREAD_BUILD) test-behaviour ONLY=test_run_lists
	$(MAKE) $(THREAD_BUILD) test-behaviour ONLY=test_unused_shown

# Pages and mails as Chromium lays them out. `make deps-browser` installs it.

.PHONY: test-browser

test-browser: $(PROGRAM)
	$(PYTHON) tests/support/run.py tests/browser $(ONLY)

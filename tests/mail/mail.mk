# Mail through msmtp to an SMTP server on loopback. `make deps-mail` installs both. The billing
# of a quarter also needs root and `make deps-lab`.

# The Python that the system's aiosmtpd package is installed for.
SYSTEM_PYTHON ?= /usr/bin/python3

.PHONY: test-mail

test-mail: $(PROGRAM) $(BUILD)/stand-in/faults.so
	$(SYSTEM_PYTHON) tests/support/run.py tests/mail $(ONLY)

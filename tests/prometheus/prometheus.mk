# -f prometheus as promtool sees it, and --busy-from against a real server.
# PROMETHEUS=PROGRAM tries another release of the server.

PROMETHEUS_DIR = $(abspath $(BUILD))/prometheus

.PHONY: deps-prometheus test-prometheus

# Installing Debian's package would start the server, so its programs are unpacked into the build
# folder.
deps-prometheus:
	@{ command -v promtool && command -v prometheus; } >/dev/null || \
		test -x $(PROMETHEUS_DIR)/prometheus || tests/prometheus/unpack $(PROMETHEUS_DIR)

test-prometheus: $(PROGRAM) | $(filter deps-prometheus,$(MAKECMDGOALS))
	PATH="$$PATH:$(PROMETHEUS_DIR)" $(PYTHON) tests/support/run.py tests/prometheus $(ONLY)

# -f prometheus as promtool sees it, and --busy-from against a real Prometheus and VictoriaMetrics.
# PROMETHEUS=PROGRAM tries another release of the first.

PROMETHEUS_DIR = $(abspath $(BUILD))/prometheus

.PHONY: deps-prometheus test-prometheus

# Installing Debian's packages would start the servers, so their programs are unpacked into the
# build folder.
deps-prometheus:
	@{ command -v promtool && command -v prometheus && command -v victoria-metrics; } >/dev/null || \
		test -x $(PROMETHEUS_DIR)/victoria-metrics || tests/prometheus/unpack $(PROMETHEUS_DIR)

test-prometheus: $(PROGRAM) | $(filter deps-prometheus,$(MAKECMDGOALS))
	PATH="$$PATH:$(PROMETHEUS_DIR)" $(PYTHON) tests/support/run.py tests/prometheus $(ONLY)

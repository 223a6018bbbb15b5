# The meters' tests and benchmark. README.md in this folder describes them.

MICROMAMBA ?= micromamba
CONDA = $(abspath $(BUILD))/conda
RAY_ENV ?= $(CONDA)/ray-default
NVML_HEADERS = $(CONDA)/cuda-nvml-dev/targets/*/include
NVML_STAND_IN = $(BUILD)/stand-in/libnvidia-ml.so.1
METER_STAND_INS = $(NVML_STAND_IN) $(BUILD)/stand-in/clock.so $(BUILD)/stand-in/syslog.so
CHECK_ONLY = $(CC) $(ALL_CPPFLAGS) -std=c11 -fsyntax-only -Wno-deprecated-declarations -x c

.PHONY: test-ray test-gpu test-headers bench-meter

$(NVML_STAND_IN): tests/meter/nvml_stand_in.c
$(filter %.so,$(METER_STAND_INS)): $(BUILD)/stand-in/%.so: tests/meter/%_stand_in.c
$(METER_STAND_INS): | $(filter deps deps-%,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=c11 -pthread $(WARNINGS) -O2 -shared -fPIC -o $@ $^ -lm

test-behaviour test-slurm test-gpu bench-meter: $(METER_STAND_INS)

# An environment that holds the conda-forge package that it is named after.
$(CONDA)/%.made:
	@command -v $(MICROMAMBA) >/dev/null || \
		{ echo "this needs micromamba, to fetch $* from conda-forge" >&2; exit 1; }
	rm -rf $(CONDA)/$*
	$(MICROMAMBA) create -y -q -p $(CONDA)/$* --override-channels -c conda-forge $*
	@touch $@

test-headers: $(CONDA)/cuda-nvml-dev.made | $(filter deps deps-%,$(MAKECMDGOALS))
	$(CHECK_ONLY) tests/meter/curl_agrees.h
	$(CHECK_ONLY) -isystem $(NVML_HEADERS) tests/meter/nvml_agrees.h
	$(CHECK_ONLY) -isystem $(NVML_HEADERS) -DWITH_NVIDIAS_HEADER tests/meter/nvml_stand_in.c

# RAY_ENV=FOLDER uses a Ray that is already there.
test-ray: $(PROGRAM) $(if $(filter file,$(origin RAY_ENV)),$(RAY_ENV).made)
	RAY_ENV=$(RAY_ENV) $(PYTHON) tests/support/run.py tests/meter/ray $(ONLY)

test-gpu: $(PROGRAM)
	$(PYTHON) tests/meter/compare_with_smi.py $(PROGRAM)
	$(PYTHON) tests/meter/compare_with_load.py $(PROGRAM) $(BUILD)/stand-in/syslog.so

bench-meter: $(PROGRAM)
	$(PYTHON) tests/meter/bench.py $(PROGRAM) $(dir $(NVML_STAND_IN))

FUZZ_SEEDS_ray = tests/data/ray

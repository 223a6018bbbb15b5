/*
 * A stand-in for libnvidia-ml.so.1. It includes none of gpuacct's headers, and
 * "make test-headers" compiles it against NVIDIA's.
 *
 * At each call it reads the file that NVML_STAND_IN names, so a test can change
 * the GPUs under a running meter. A line is KEY=VALUE, or GPU.KEY=VALUE for one:
 *
 *   gpus, name, slices      how many, their model, and the MIG slices of each
 *   watts                   the steady power
 *   pulse_at, pulse_s, pulse_watts
 *                           a triangle on top of it, from that monotonic time on
 *   joules                  added to the energy counter, which integrates both
 *   busy, mib, celsius, processes, minor
 *   period, on              it is only busy for the first `on` seconds of each `period`
 *   replay                  a folder like tests/data/nvml, to play from nvmlInit on; then 0 W
 *   real_costs              if 1, each query takes the CPU time that it does on an H100
 *   calls                   a file that gets the name of each function that is called
 *   FUNCTION                the code that it returns, such as nvmlInit_v2=9
 *   fault                   the code that every query of a GPU returns
 *   hang                    if 1, a query of a GPU prints "hanging" and never returns
 *   hang_at_start, hang_at_end
 *                           the same for the calls that name no GPU, and for nvmlShutdown
 *   slow                    the seconds that a query of the energy counter takes
 */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_NVIDIAS_HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#else
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
typedef unsigned nvmlReturn_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct {
	unsigned gpu, memory;
} nvmlUtilization_t;
typedef struct {
	unsigned long long total, free, used;
} nvmlMemory_t;
typedef struct {
	unsigned version;
	unsigned long long total, reserved, free, used;
} nvmlMemory_v2_t;
typedef struct {
	unsigned long long bar1Total, bar1Free, bar1Used;
} nvmlBAR1Memory_t;
typedef struct {
	unsigned pid;
	unsigned long long usedGpuMemory;
} nvmlProcessInfo_v1_t;
typedef struct {
	unsigned long long timeStamp;
	union {
		double dVal;
		unsigned uiVal;
	} sampleValue;
} nvmlSample_t;
#endif

#define MIB (1ULL << 20)
#define TOTAL_BYTES (32768 * MIB)
#define RESERVED_BYTES (300 * MIB)

/* As on an H100. */
#define SAMPLE_S 0.2
#define BUFFER_S 14.0

enum {
	MOST_ROWS = 1024,
	MOST_GPUS = 16,
	MOST_SLICES = 7,
	BAD_ARGUMENT = 2,
	NOT_FOUND = 6,
	TOO_SMALL = 7,
	WRONG_VERSION = 25,
};

struct nvmlDevice_st {
	unsigned index, slice; /* slices count from 1 */
};

static struct nvmlDevice_st handles[MOST_GPUS][MOST_SLICES + 1];
static char settings[4096] = "\n";
static double started, started_epoch;

static double time_on(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double now(void)
{
	return time_on(CLOCK_MONOTONIC);
}

static void read_settings(void)
{
	const char *path = getenv("NVML_STAND_IN");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	ssize_t len = fd < 0 ? 0 : read(fd, settings + 1, sizeof(settings) - 2);

	settings[len > 0 ? len + 1 : 1] = '\0';
	if (fd >= 0)
		close(fd);
}

static const char *find(nvmlDevice_t device, const char *key)
{
	char wanted[128];
	const char *line;

	if (device)
		snprintf(wanted, sizeof(wanted), "\n%u.%s=", device->index, key);
	else
		snprintf(wanted, sizeof(wanted), "\n%s=", key);
	line = strstr(settings, wanted);
	if (line)
		return line + strlen(wanted);
	return device ? find(NULL, key) : NULL;
}

static double setting(nvmlDevice_t device, const char *key, double otherwise)
{
	const char *value = find(device, key);

	return value ? strtod(value, NULL) : otherwise;
}

static void hang_if(nvmlDevice_t device, const char *key)
{
	if (setting(device, key, 0) > 0 && write(STDOUT_FILENO, "hanging\n", 8) > 0)
		for (;;)
			pause();
}

/* Open the file whose path is a setting and then `more`. */
static FILE *open_named(const char *key, const char *more, const char *mode)
{
	const char *value = find(NULL, key);
	char path[1024];

	if (!value)
		return NULL;
	snprintf(path, sizeof(path), "%.*s%s", (int)strcspn(value, "\n"), value, more);
	return fopen(path, mode);
}

static void note_call(const char *function)
{
	FILE *calls = open_named("calls", "", "ae");

	if (calls) {
		fprintf(calls, "%s\n", function);
		fclose(calls);
	}
}

static double cost_of(const char *function)
{
	if (strcmp(function, "nvmlDeviceGetTotalEnergyConsumption") == 0)
		return 0.0047;
	return strcmp(function, "nvmlDeviceGetSamples") == 0 ? 0.003 : 0.00025;
}

static nvmlReturn_t outcome(nvmlDevice_t device, const char *function)
{
	double before = time_on(CLOCK_THREAD_CPUTIME_ID);
	nvmlReturn_t code;

	read_settings();
	note_call(function);
	hang_if(device, device ? "hang" : "hang_at_start");
	code = (nvmlReturn_t)setting(device, function, device ? setting(device, "fault", 0) : 0);
	if (device && !code && find(device, "real_costs"))
		while (time_on(CLOCK_THREAD_CPUTIME_ID) < before + cost_of(function))
			;
	return code;
}

/* A recording. The first column is seconds, and the others of `polled` are these. */
enum {
	ENERGY_MJ = 1,
	POWER_MW,
	UTILISATION,
	MEMORY_BYTES,
	COLUMNS
};

static struct recording {
	size_t count;
	double rows[MOST_ROWS][COLUMNS];
} polled, buffered;

static void load(struct recording *recording, const char *name)
{
	FILE *file = open_named("replay", name, "re");
	char line[256];

	if (!file)
		return;
	for (int is_header = 1; recording->count < MOST_ROWS && fgets(line, sizeof(line), file);
	     is_header = 0) {
		char *rest = line;

		for (size_t i = 0; i < COLUMNS; i++, rest += *rest == ',')
			recording->rows[recording->count][i] = strtod(rest, &rest);
		recording->count += !is_header;
	}
	fclose(file);
}

/* What a call gave at this point of the recording. After its end only the counter is not 0. */
static double replayed(size_t column)
{
	double at = now() - started;
	size_t row = 0;

	while (row + 1 < polled.count && polled.rows[row + 1][0] <= at)
		row++;
	return at > polled.rows[row][0] + 1 && column != ENERGY_MJ ? 0 : polled.rows[row][column];
}

/* A call that fails leaves its results alone. */
#define BEGIN(device)                                                                              \
	do {                                                                                       \
		nvmlReturn_t code = outcome(device, __func__);                                     \
		if (code)                                                                          \
			return code;                                                               \
	} while (0)

nvmlReturn_t nvmlInit_v2(void)
{
	BEGIN(NULL);
	load(&polled, "/h100-polled.csv");
	load(&buffered, "/h100-buffer.csv");
	started = now();
	started_epoch = time_on(CLOCK_REALTIME);
	return 0;
}

nvmlReturn_t nvmlShutdown(void)
{
	note_call(__func__);
	hang_if(NULL, "hang_at_end");
	return 0;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
	BEGIN(NULL);
	*count = (unsigned)setting(NULL, "gpus", 1);
	return 0;
}

static nvmlDevice_t handle_of(unsigned index, unsigned slice)
{
	handles[index][slice] = (struct nvmlDevice_st){ index, slice };
	return &handles[index][slice];
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
	read_settings();
	if (index >= MOST_GPUS || index >= setting(NULL, "gpus", 1))
		return BAD_ARGUMENT;
	BEGIN(handle_of(index, 0));
	*device = handle_of(index, 0);
	return 0;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size)
{
	BEGIN(device);
	snprintf(uuid, size, "%s-ab%02u0000-0000-4000-8000-%012u", device->slice ? "MIG" : "GPU",
		 device->index, device->slice);
	return 0;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
	char own[96];

	BEGIN(NULL);
	for (unsigned index = 0; index < setting(NULL, "gpus", 1); index++) {
		for (unsigned slice = 0; slice <= setting(handle_of(index, 0), "slices", 0);
		     slice++) {
			*device = handle_of(index, slice);
			if (nvmlDeviceGetUUID(*device, own, sizeof(own)) == 0 && !strcmp(own, uuid))
				return 0;
		}
	}
	return NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t slice, nvmlDevice_t *parent)
{
	BEGIN(slice);
	*parent = handle_of(slice->index, 0);
	return slice->slice ? 0 : BAD_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
	const char *model;

	BEGIN(device);
	model = find(device, "name");
	model = model ? model : "NVIDIA A100";
	snprintf(name, size, "%.*s%s", (int)strcspn(model, "\n"), model,
		 device->slice ? " MIG 1g.5gb" : "");
	return 0;
}

/* How far the pulse has come, from 0 to 1. */
static double pulse_progress(nvmlDevice_t device)
{
	double progress = (now() - setting(device, "pulse_at", 0)) / setting(device, "pulse_s", 1);

	return progress < 0 ? 0 : progress > 1 ? 1 : progress;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts)
{
	double at, height;

	BEGIN(device);
	at = pulse_progress(device);
	height = 2 * (at < 0.5 ? at : 1 - at);
	*milliwatts = (unsigned)(1000 * (setting(device, "watts", 100) +
					 height * setting(device, "pulse_watts", 0)));
	if (polled.count)
		*milliwatts = (unsigned)replayed(POWER_MW);
	return 0;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device,
						 unsigned long long *millijoules)
{
	double at, area, joules;

	BEGIN(device);
	if (find(device, "slow"))
		usleep((useconds_t)(1e6 * setting(device, "slow", 0)));
	at = pulse_progress(device);
	area = at < 0.5 ? at * at : 0.5 - (1 - at) * (1 - at);
	joules = setting(device, "joules", 5e9) + setting(device, "watts", 100) * (now() - started);
	joules += area * setting(device, "pulse_s", 1) * setting(device, "pulse_watts", 0);
	*millijoules = (unsigned long long)(polled.count ? replayed(ENERGY_MJ) : 1000 * joules);
	return 0;
}

/* The seconds in which the periodic load is on, from the start up to `at`. */
static double time_at_work(nvmlDevice_t device, double at)
{
	double period = setting(device, "period", 1), on = setting(device, "on", period);

	return floor(at / period) * on + fmin(at - floor(at / period) * period, on);
}

/* The utilisation in the sample that ends `at` seconds from the start. */
static unsigned sample_ending(nvmlDevice_t device, double at)
{
	double share = (time_at_work(device, at) - time_at_work(device, at - SAMPLE_S)) / SAMPLE_S;

	return (unsigned)lround(share * setting(device, "busy", 50));
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates)
{
	BEGIN(device);
	rates->gpu = polled.count ? (unsigned)replayed(UTILISATION)
				  : sample_ending(device,
						  floor((now() - started) / SAMPLE_S) * SAMPLE_S);
	rates->memory = 7;
	return 0;
}

/* Past either end of a recording, the GPU is idle. */
nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t device, unsigned kind, unsigned long long after_us,
				  unsigned *type, unsigned *count, nvmlSample_t *samples)
{
	unsigned room = *count;
	double age = now() - started;

	BEGIN(device);
	if (kind != 1 || !samples || !room)
		return BAD_ARGUMENT;
	*type = 1;
	*count = 0;
	for (long row = lround((age - BUFFER_S) / SAMPLE_S); *count < room; row++) {
		int is_recorded = row >= 0 && (size_t)row < buffered.count;
		double at = is_recorded ? buffered.rows[row][0] : (double)row * SAMPLE_S;
		nvmlSample_t *sample = &samples[*count];

		if (at > age)
			break;
		sample->timeStamp = (unsigned long long)(1e6 * (started_epoch + at));
		if (sample->timeStamp <= after_us)
			continue;
		sample->sampleValue.uiVal = is_recorded	     ? (unsigned)buffered.rows[row][1]
					    : buffered.count ? 0
							     : sample_ending(device, at);
		++*count;
	}
	return *count ? 0 : NOT_FOUND;
}

static unsigned long long used_bytes(nvmlDevice_t device)
{
	return (unsigned long long)(polled.count ? replayed(MEMORY_BYTES)
						 : setting(device, "mib", 1024) * MIB);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
	BEGIN(device);
	memory->total = TOTAL_BYTES;
	memory->used = used_bytes(device) + RESERVED_BYTES;
	memory->free = TOTAL_BYTES - memory->used;
	return 0;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
	BEGIN(device);
	if (memory->version != (2 << 24 | sizeof(*memory)))
		return WRONG_VERSION;
	memory->total = TOTAL_BYTES;
	memory->reserved = RESERVED_BYTES;
	memory->used = used_bytes(device);
	memory->free = TOTAL_BYTES - RESERVED_BYTES - memory->used;
	return 0;
}

nvmlReturn_t nvmlDeviceGetBAR1MemoryInfo(nvmlDevice_t device, nvmlBAR1Memory_t *memory)
{
	BEGIN(device);
	memory->bar1Total = 256 * MIB;
	memory->bar1Used = 2 * MIB;
	memory->bar1Free = 254 * MIB;
	return 0;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, unsigned sensor, unsigned *celsius)
{
	BEGIN(device);
	*celsius = (unsigned)setting(device, "celsius", 40);
	return sensor == 0 ? 0 : BAD_ARGUMENT;
}

/* Tell the caller how many there are, and whether they fit. */
static int fits(unsigned *count, unsigned wanted)
{
	unsigned room = *count;

	*count = wanted;
	return wanted <= room;
}

/* Process N has the pid 1000 + N and N MiB. The first one's memory is not known. */
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
						  nvmlProcessInfo_v1_t *processes)
{
	BEGIN(device);
	if (!fits(count, (unsigned)setting(device, "processes", 0)))
		return TOO_SMALL;
	for (unsigned i = 0; i < *count; i++) {
		processes[i].pid = 1000 + i;
		processes[i].usedGpuMemory = i ? i * MIB : ~0ULL;
	}
	return 0;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned *count,
						   nvmlProcessInfo_v1_t *processes)
{
	BEGIN(device);
	(void)processes;
	*count = 0;
	return 0;
}

/* gpuacct sets nothing. watchme called this. */
nvmlReturn_t nvmlDeviceSetCpuAffinity(nvmlDevice_t device)
{
	(void)device;
	abort();
}

#define NUMBER(name, value)                                                                        \
	nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, unsigned *number)                    \
	{                                                                                          \
		BEGIN(device);                                                                     \
		*number = (value);                                                                 \
		return 0;                                                                          \
	}

#define MASK(name, value)                                                                          \
	nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, unsigned long long *mask)            \
	{                                                                                          \
		BEGIN(device);                                                                     \
		*mask = (value);                                                                   \
		return 0;                                                                          \
	}

#define PAIR(name, one, two)                                                                       \
	nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, unsigned *first, unsigned *second)   \
	{                                                                                          \
		BEGIN(device);                                                                     \
		*first = (one);                                                                    \
		*second = (two);                                                                   \
		return 0;                                                                          \
	}

#define LIST(name, item)                                                                           \
	nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, unsigned *count, unsigned *items)    \
	{                                                                                          \
		BEGIN(device);                                                                     \
		if (!fits(count, 1))                                                               \
			return TOO_SMALL;                                                          \
		*items = (item);                                                                   \
		return 0;                                                                          \
	}

#define TEXT(name)                                                                                 \
	nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, char *text, unsigned size)           \
	{                                                                                          \
		BEGIN(device);                                                                     \
		snprintf(text, size, #name);                                                       \
		return 0;                                                                          \
	}

#define SYSTEM_TEXT(name)                                                                          \
	nvmlReturn_t nvmlSystemGet##name(char *text, unsigned size)                                \
	{                                                                                          \
		BEGIN(NULL);                                                                       \
		snprintf(text, size, #name);                                                       \
		return 0;                                                                          \
	}

/* No two give the same, so that a key with the wrong call shows. nvmlUnitGetCount is missing. */
NUMBER(Index, device->index)
NUMBER(BoardId, 101)
NUMBER(MultiGpuBoard, 102)
NUMBER(Brand, 103)
NUMBER(MinorNumber, (unsigned)setting(device, "minor", device->index))
NUMBER(InforomConfigurationChecksum, 105)
NUMBER(DisplayMode, 106)
NUMBER(DisplayActive, 107)
NUMBER(PersistenceMode, 108)
NUMBER(PerformanceState, 109)
NUMBER(PowerManagementMode, 110)
NUMBER(PowerManagementLimit, 111)
NUMBER(PowerManagementDefaultLimit, 112)
NUMBER(EnforcedPowerLimit, 113)
NUMBER(ComputeMode, 114)
NUMBER(PcieReplayCounter, 115)
NUMBER(CurrPcieLinkGeneration, 116)
NUMBER(MaxPcieLinkGeneration, 117)
NUMBER(CurrPcieLinkWidth, 118)
NUMBER(MaxPcieLinkWidth, 119)
NUMBER(AccountingMode, 120)
NUMBER(AccountingBufferSize, 121)
MASK(SupportedEventTypes, 1ULL << 40)
MASK(SupportedClocksThrottleReasons, 122)
MASK(CurrentClocksThrottleReasons, 123)
PAIR(PowerManagementLimitConstraints, 124, 125)
PAIR(EccMode, 126, 127)
PAIR(EncoderUtilization, 128, 129)
PAIR(DecoderUtilization, 130, 131)
LIST(SupportedMemoryClocks, 132)
LIST(AccountingPids, 133)
TEXT(Serial)
TEXT(InforomImageVersion)
TEXT(VbiosVersion)
SYSTEM_TEXT(DriverVersion)
SYSTEM_TEXT(NVMLVersion)

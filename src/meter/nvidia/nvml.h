/* The NVIDIA driver's library, declared here so that building needs no CUDA toolkit. */
#pragma once

#include "gpuacct/base/error.h"
#include "meter/nvidia/nvml_calls.h"

enum {
	NVML_OK = 0,
	NVML_BAD_ARGUMENT = 2,
	NVML_UNSUPPORTED = 3,
	NVML_FORBIDDEN = 4,
	NVML_NOT_FOUND = 6,
	NVML_TOO_SMALL = 7,
	NVML_NO_DRIVER = 9,
	NVML_NO_FUNCTION = 13,
	NVML_LOST = 15,
	NVML_NEEDS_RESET = 16,
	NVML_BLOCKED = 17,
	NVML_MISMATCH = 18,
	NVML_NO_GPU = 28,
};

enum {
	NVML_CORE_SENSOR = 0,
	NVML_BUSY_SAMPLES = 1,
	NVML_UNSIGNED_VALUE = 1,
	NVML_TEXT_SIZE = 96, /* enough for any string that we ask for */
	NVML_MEMORY_V2 = 0x02000028,
};

struct nvml_memory {
	unsigned long long total, free, used; /* `used` includes what the driver reserves */
};

struct nvml_memory_v2 {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

struct nvml_bar1_memory {
	unsigned long long total, free, used;
};

struct nvml_utilisation {
	unsigned gpu, memory;
};

struct nvml_process {
	unsigned pid;
	unsigned long long used; /* all ones if it is not known */
};

struct nvml_sample {
	unsigned long long stamp_us;
	union {
		unsigned number;
		double widest;
	} value;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `ours` is being declared */
#define NVML_MEMBER(ours, theirs, type) nvml_call_##type *ours;

struct nvml {
	void *library;
	NVML_REQUIRED_CALLS(NVML_MEMBER)
	NVML_OPTIONAL_CALLS(NVML_MEMBER)
};

/* Make a call that this driver may lack. */
#define NVML_TRY(function, ...) ((function) ? (function)(__VA_ARGS__) : NVML_NO_FUNCTION)

/* After success, call nvml->shutdown(). */
int nvml_open(struct nvml *nvml, struct error *err);

/* Whether a result only means that the reading is not to be had here. */
static inline bool nvml_declines(nvml_result result)
{
	return result == NVML_UNSUPPORTED || result == NVML_FORBIDDEN || result == NVML_NO_FUNCTION;
}

/* Set "CAUSE; REMEDY" for a result, and return -1. */
int nvml_explain(nvml_result result, struct error *err);

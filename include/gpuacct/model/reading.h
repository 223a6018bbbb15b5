/* A reading is what one GPU of one job did over a stretch of time. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"

struct reading {
	uint32_t cluster, gpu; /* in reading_set.names. A GPU is named NODE:INDEX */
	uint32_t job;	       /* JobIDRaw */
	uint32_t since, until; /* epoch seconds */
	uint32_t measured;     /* seconds of the stretch for which busy time is known */
	uint32_t metered;      /* seconds of the stretch that `joules` covers */
	uint64_t busy_ms;      /* of the measured seconds */
	uint64_t peak_memory;  /* bytes; 0 if not known */
	uint64_t joules;
};

/* All zero is empty. */
struct reading_set {
	VECTOR(struct reading) readings;
	struct intern names;
};

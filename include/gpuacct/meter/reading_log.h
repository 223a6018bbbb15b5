/* What each GPU of a meter did, cut into readings on the quarter hour. No I/O. */
#pragma once

#include "gpuacct/meter/integral.h"
#include "gpuacct/model/reading.h"

/* What one GPU did between two moments, which are since the epoch. */
struct gpu_work {
	int64_t since_ns, until_ns;
	struct integral busy_s, joules;
	double peak_memory_bytes; /* NAN if not known */
};

struct open_reading {
	unsigned index;
	uint32_t name;
	struct gpu_work work;
};

/* Set the first five, and zero the rest. All zero is a log that nobody asked for. */
struct reading_log {
	const char *cluster, *node;
	uint32_t job;
	void (*keep)(void *context, const struct reading *reading);
	void *context;

	struct intern names; /* of the readings; complete once each GPU has been added */
	VECTOR(struct open_reading) open;
};

/*
 * A GPU's work comes in order, with no time between. What spans a quarter hour is shared pro rata.
 */
void reading_log_add(struct reading_log *log, unsigned index, struct gpu_work work);

/* Hand over the readings that are still open. */
void reading_log_close(struct reading_log *log);

void reading_log_release(struct reading_log *log);

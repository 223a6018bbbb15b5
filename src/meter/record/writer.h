/*
 * Appending readings to the records. It has a thread of its own, so that a
 * folder that hangs holds up neither the samples nor letting go of the driver.
 */
#pragma once

#include <pthread.h>

#include "gpuacct/meter/totals.h"

/* Set the first three. */
struct record_writer {
	const char *dir;
	const struct intern *names; /* of the readings; it must no longer change */
	notice_printer *notice;

	int queue[2]; /* a pipe, which holds about a thousand readings */
	bool has_overflowed;
	pthread_t thread;
};

int record_writer_start(struct record_writer *writer, struct error *err);

/* For a reading_log. Never waits: a reading that finds the queue full is dropped. */
void record_writer_add(void *writer, const struct reading *reading);

/* No more will come. Those that failed get a last try. */
void record_writer_stop(struct record_writer *writer);

/* Wait for it, which may take for ever. */
void record_writer_finish(struct record_writer *writer);

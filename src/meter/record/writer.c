#include "meter/record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/busy/records.h"
#include "gpuacct/meter/signals.h"

enum {
	RETRY_MS = 60000
};

/* Returns false if it gave up, which it does only once it is stopped. */
static bool append(const struct record_writer *writer, const struct reading *reading)
{
	struct pollfd stop = { .fd = writer->queue[0] }; /* a hang-up needs no asking */
	struct error err;

	for (int tries = 0; records_append(writer->dir, writer->names, reading, &err) < 0;
	     tries++) {
		bool is_last = stop.revents != 0;

		error_advise(&err, is_last ? "the readings that waited are lost"
					   : "trying again each minute while the job runs");
		if (is_last || tries == 0)
			writer->notice(err.text);
		if (is_last)
			return false;
		poll(&stop, 1, RETRY_MS);
	}
	return true;
}

static void *append_all(void *argument)
{
	const struct record_writer *writer = argument;
	struct reading reading;

	while (io_read(writer->queue[0], &reading, sizeof(reading)) == sizeof(reading) &&
	       append(writer, &reading))
		;
	return NULL;
}

int record_writer_start(struct record_writer *writer, struct error *err)
{
	if (pipe2(writer->queue, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set(err, "cannot make a pipe: %s; see ulimit -n", strerror(errno));
	return signals_start_thread(&writer->thread, append_all, writer, err);
}

void record_writer_add(void *writer, const struct reading *reading)
{
	struct record_writer *self = writer;
	bool is_full = write(self->queue[1], reading, sizeof(*reading)) < 0;

	if (is_full && !self->has_overflowed)
		self->notice("too many readings wait to be written, so newer ones are lost; see "
			     "whether the folder of records answers");
	self->has_overflowed = is_full;
}

void record_writer_stop(struct record_writer *writer)
{
	io_close(&writer->queue[1]);
}

void record_writer_finish(struct record_writer *writer)
{
	pthread_join(writer->thread, NULL);
}

/* A summary of jobstats, as it is and once it is packed, and a dump's note of a reading. */
#include "fuzz/fuzz.h"

#include "gpuacct/busy/jobstats.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/input/compress.h"

static void pack(struct span json, struct buffer *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t room = 2 * json.len + 100;
	unsigned char *bytes = memory_zeroed(room, 1);
	char *copy = span_copy(json);
	z_stream stream = { .next_in = (Bytef *)copy,
			    .avail_in = (uInt)json.len,
			    .next_out = bytes,
			    .avail_out = (uInt)room };

	require(deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WINDOW_BITS, 1, 0) == Z_OK &&
		deflate(&stream, Z_FINISH) == Z_STREAM_END);
	buffer_add_string(out, "JS1:");
	for (size_t bit = 0; bit < 8 * stream.total_out; bit += 6)
		buffer_add_byte(
			out,
			digits[(bytes[bit / 8] << 8 | bytes[bit / 8 + 1]) >> (10 - bit % 8) & 63]);
	deflateEnd(&stream);
	free(bytes);
	free(copy);
}

/* Whatever was read can be written, and reads back the same. */
static void check(const struct reading_set *set, const struct reading *reading)
{
	struct buffer first = { 0 }, second = { 0 };
	struct reading_set again = { 0 };
	struct error err;

	require(reading_is_possible(reading));
	dump_reading_write(set, reading, "", &first);
	require(dump_reading_read(buffer_span(&first), &again, &err) == 0);
	dump_reading_write(&again, again.readings.items, "", &second);
	require(span_equal(buffer_span(&first), buffer_span(&second)));
	reading_set_release(&again);
	buffer_release(&first);
	buffer_release(&second);
}

static void fuzz(struct span input)
{
	const struct holding holding = { .shares = { { .count = { 2 } } }, .count = 1 };
	struct run run = { .job = 1, .start = 1000, .end = 4600 };
	struct buffer packed = { 0 };
	struct run_set set = { 0 };
	struct error err;

	require(run_set_add_allocation(&set, span_of("gres/gpu=2"), &holding, &run.allocation,
				       &err) == 0);
	pack(input, &packed);
	jobstats_read(input, &set, &run);
	jobstats_read(buffer_span(&packed), &set, &run);
	if (!memchr(input.ptr, '\0', input.len))
		dump_reading_read(input, &set.readings, &err);
	reading_set_tidy(&set.readings);
	VECTOR_EACH(reading, &set.readings.readings)
		check(&set.readings, reading);
	buffer_release(&packed);
	run_set_release(&set);
}

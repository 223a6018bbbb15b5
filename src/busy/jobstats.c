#include "gpuacct/busy/jobstats.h"

#include <math.h>

#include "gpuacct/input/compress.h"
#include "gpuacct/input/json_scan.h"
#include "gpuacct/model/run_readings.h"

/* If slurmdbd has no End yet, jobstats takes the time at which it is run. */
#define LENGTH_SLACK_S 60

/* -1 for a byte that is no digit of base64. */
static int digit_value(char digit)
{
	if (is_letter(digit))
		return digit >= 'a' ? digit - 'a' + 26 : digit - 'A';
	if (is_digit(digit))
		return digit - '0' + 52;
	if (digit == '+')
		return 62;
	return digit == '/' ? 63 : -1;
}

/* Decoding stops at the padding or any stray byte: gzip's own check tells if that was early. */
static void decode_base64(struct span text, struct buffer *out)
{
	char *next = buffer_reserve(out, text.len);
	unsigned bits = 0, bit_count = 0;

	for (size_t i = 0; i < text.len && digit_value(text.ptr[i]) >= 0; i++) {
		bits = (bits & 0xff) << 6 | (unsigned)digit_value(text.ptr[i]);
		bit_count += 6;
		if (bit_count >= 8) {
			bit_count -= 8;
			*next++ = (char)(bits >> bit_count & 0xff);
		}
	}
	buffer_set_length(out, (size_t)(next - out->data));
}

/* gzip ends with the length of the text, so one that is too large is not inflated at all. */
static bool inflate_whole(const struct buffer *packed, struct buffer *out)
{
	z_stream stream = { .next_in = (Bytef *)packed->data, .avail_in = (uInt)packed->len };
	bool is_whole;

	for (size_t i = 1; i <= 4 && i <= packed->len; i++)
		stream.avail_out = stream.avail_out << 8 | stream.next_in[packed->len - i];
	if (stream.avail_out > LARGEST_SUMMARY)
		return false;
	stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
	is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
	buffer_set_length(out, stream.total_out);
	inflateEnd(&stream);
	return is_whole;
}

static bool is_within(const json_t *value, double most)
{
	return json_is_number(value) && json_number_value(value) >= 0 &&
	       json_number_value(value) <= most;
}

/* `reading` has the job, and the seconds that the summary is of. */
static void add_gpu(struct reading_set *set, struct reading reading, const char *host,
		    const json_t *node, const char *gpu)
{
	const json_t *percent = json_object_get(json_object_get(node, "gpu_utilization"), gpu);
	const json_t *bytes = json_object_get(json_object_get(node, "gpu_used_memory"), gpu);
	SCOPED(buffer) name = { 0 };

	if (is_within(percent, 100))
		reading.busy_ms =
			(uint64_t)llround(json_number_value(percent) * 10 * reading.measured);
	else
		reading.measured = 0;
	if (is_within(bytes, 1e15))
		reading.peak_memory = (uint64_t)json_number_value(bytes);
	if (!reading.measured && !reading.peak_memory)
		return;
	buffer_printf(&name, "%s:%s", host, gpu);
	reading.gpu = intern_add(&set->names, buffer_span(&name));
	*VECTOR_PUSH(&set->readings) = reading;
}

/* Until 2025, jobstats stored the last attempt's summary in the rows of all attempts. */
static bool is_of_another_attempt(const json_t *summary, const struct run *run)
{
	const json_t *seconds = json_object_get(summary, "total_time");

	return json_is_number(seconds) &&
	       fabs(json_number_value(seconds) - (run->end - run->start)) > LENGTH_SLACK_S;
}

/* Any key may be missing. */
static void add_summary(const json_t *summary, struct run_set *set, const struct run *run)
{
	const json_t *seconds = json_object_get(summary, "total_time");
	struct reading reading = run_readings_blank(set, run);
	const char *host, *gpu;
	json_t *node, *unused;

	reading_name_origin(&reading, intern_add_string(&set->readings.names, "jobstats"));
	reading.measured = reading.until - reading.since;
	if (is_within(seconds, reading.measured))
		reading.measured = (uint32_t)json_number_value(seconds);
	json_object_foreach(json_object_get(summary, "nodes"), host, node)
	{
		json_t *percents = json_object_get(node, "gpu_utilization");

		json_object_foreach(percents, gpu, unused)
			add_gpu(&set->readings, reading, host, node, gpu);
		json_object_foreach(json_object_get(node, "gpu_used_memory"), gpu,
				    unused) if (!json_object_get(percents, gpu))
			add_gpu(&set->readings, reading, host, node, gpu);
	}
}

void jobstats_read(struct span comment, struct run_set *set, const struct run *run)
{
	SCOPED(buffer) packed = { 0 }, text = { 0 };
	json_t *summary = NULL;

	comment = span_trim(comment);
	/* On a run that has not ended, a summary is that of an earlier attempt. */
	if (!span_skip(&comment, "JS1:") || run->ending != RUN_FINISHED || !run->start ||
	    run->end <= run->start || !run_allocation(set, run)->gpus)
		return;
	decode_base64(comment, &packed);
	if (inflate_whole(&packed, &text))
		summary = json_loadb(buffer_string(&text), text.len, JSON_DECODE_INT_AS_REAL, NULL);
	if (summary && !is_of_another_attempt(summary, run))
		add_summary(summary, set, run);
	json_decref(summary);
}

/* Any text is read or refused, and alike on one thread and on several. */
#include "fuzz/fuzz.h"

#include <inttypes.h>

#include "gpuacct/input/compress.h"
#include "gpuacct/input/input.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/sacct/reader.h"

static void describe(const struct dataset *data, struct buffer *out)
{
	const struct run_set *set = &data->runs;

	VECTOR_EACH(run, &set->runs) {
		struct span name = run_name(set, run);

		require(run->start || set->has_waiting_jobs);
		require(run->begin <= run->end && strlen(name.ptr) == name.len);
		job_id_format(set, run->job, out);
		buffer_printf(out, " %s %s %s %" PRIu32 " %" PRIu32 "\n", name.ptr,
			      run_label(set, run, FIELD_USER),
			      intern_string(&set->allocations.keys, run->allocation), run->begin,
			      run->end);
	}
	VECTOR_EACH(source, &data->sources)
		for (enum warning_code code = 0; code < WARNING_COUNT; code++)
			if (source->warnings.of[code].count)
				warnings_describe(&source->warnings, code, out);
}

static void read_on(const char *threads, const char *path, const struct read_options *options,
		    struct buffer *out)
{
	struct dataset data = { 0 };
	struct error err;

	setenv("GPUACCT_THREADS", threads, 1);
	if (read_paths(&path, 1, options, &data, &err) < 0 || merge_runs(&data.runs, &err) < 0)
		buffer_add_string(out, err.text);
	else
		describe(&data, out);
	dataset_release(&data);
}

static void fuzz(struct span input)
{
	static struct zone zone;
	struct read_options options = {
		.fields = BIT(FIELD_USER),
		.skip_bad_rows = input.len & 1,
		.keep_all = input.len & 2,
		.columns =
			input.len % 5 ? NULL : "JobName,JobID,AllocTRES,ElapsedRaw,Start,Comment",
		.zone = &zone,
	};
	struct buffer alone = { 0 }, together = { 0 };
	const char *path;
	struct error err;

	if (compress_program_for(input))
		return;
	require(zone.eras.count || zone_load(&zone, "Europe/Berlin", INT64_MAX, &err) == 0);
	path = file_holding(input);
	read_on("1", path, &options, &alone);
	if (input.len > 2 * INPUT_BLOCK) {
		read_on("2", path, &options, &together);
		require(span_equal(buffer_span(&alone), buffer_span(&together)));
	}
	buffer_release(&alone);
	buffer_release(&together);
}

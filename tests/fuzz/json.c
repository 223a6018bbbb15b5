/* JSON is read or refused. What jansson takes whole, the scanner takes piece by piece. */
#include "fuzz/fuzz.h"

#include "gpuacct/input/json_scan.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/sacct/reader.h"
#include "gpuacct/slurm/sinfo.h"

static bool wants_all(struct span key)
{
	(void)key;
	return true;
}

static void compare_with_jansson(struct span text)
{
	json_t *whole = json_loadb(text.ptr, text.len,
				   JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
	struct input input;
	struct json_scanner scanner = { .input = &input, .line = 1 };
	struct error err;
	json_t *scanned;

	input_from_text(&input, "input", text);
	scanned = json_scan_object(&scanner, wants_all, &err);
	/* The scanner leaves escapes in keys as they are. */
	if (json_is_object(whole) && !memchr(text.ptr, '\\', text.len))
		require(scanned ? json_equal(whole, scanned) : strstr(err.text, "nested") != NULL);
	json_decref(whole);
	json_decref(scanned);
	json_scan_release(&scanner);
	input_release(&input);
}

static void read_as_jobs(struct span text)
{
	static struct zone zone;
	struct read_options options = { .skip_bad_rows = text.len & 1,
					.keep_all = text.len & 2,
					.zone = &zone };
	const char *path = file_holding(text);
	struct dataset data = { 0 };
	struct error err;

	require(zone.eras.count || zone_load(&zone, "UTC", INT64_MAX, &err) == 0);
	if (read_paths(&path, 1, &options, &data, &err) == 0 && merge_runs(&data.runs, &err) == 0)
		VECTOR_EACH(run, &data.runs.runs)
			require(run->start && run->begin <= run->end);
	dataset_release(&data);
}

static void read_as_nodes(struct span text)
{
	const struct filter everything = { 0 };
	struct inventory inventory = { 0 };
	struct error err;

	if (sinfo_read(text, "input", &everything, &inventory, &err) == 0)
		VECTOR_EACH(node, &inventory.nodes)
			require(node->name);
	inventory_release(&inventory);
}

static void fuzz(struct span input)
{
	if (!span_starts(input, "{"))
		return;
	compare_with_jansson(input);
	read_as_jobs(input);
	if (!memchr(input.ptr, '\0', input.len))
		read_as_nodes(input);
}

/* A dump's notes: what was read can be written, and read again. */
#include "fuzz/fuzz.h"

#include "gpuacct/dump/dump.h"
#include "gpuacct/model/merge.h"

static void check_code(struct span text)
{
	struct buffer coded = { 0 }, decoded = { 0 };

	dump_encode(&coded, text, "");
	require(!strpbrk(buffer_string(&coded), "|\n"));
	if (dump_decode(&decoded, buffer_span(&coded)))
		require(span_equal(buffer_span(&decoded), text));
	else
		require(memchr(text.ptr, '\0', text.len));
	buffer_release(&coded);
	buffer_release(&decoded);
}

static void fuzz(struct span input)
{
	static const struct zone zone = { .name = "UTC" };
	const struct question question = { .period = { { 0, 1 }, "2025" }, .zone = &zone };
	struct dataset data = { 0 }, again = { 0 };
	struct buffer written = { 0 };
	struct error err;

	check_code(input);
	if (!memchr(input.ptr, '\0', input.len) &&
	    dump_notes_read(input, "input", 1, &data, &err) == 0 && data.sources.count) {
		require(merge_dataset(&data, &err) == 0);
		dump_notes_write(&data, &question, &written);
		require(dump_notes_read(buffer_span(&written), "written", 1, &again, &err) == 0);
		require(again.reservations.rows.count == data.reservations.rows.count);
		/* Equal sources are written once. */
		require(again.sources.count >= 1 && again.sources.count <= data.sources.count);
	}
	buffer_release(&written);
	dataset_release(&data);
	dataset_release(&again);
}

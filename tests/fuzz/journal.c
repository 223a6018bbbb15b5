/* A month's record and its lists of runs: each is refused, or is written again as it was read. */
#include "fuzz/fuzz.h"

#include <inttypes.h>

#include "journal/record.h"
#include "journal/runs_file.h"

static bool rewrite_record(struct span text, struct buffer *out)
{
	SCOPED(intern) texts = { 0 };
	SCOPED(closed_month) closed = { 0 };
	SCOPED(month_files) files = { 0 };
	struct error err;

	if (record_read(text, &texts, &closed, &files, &err) < 0)
		return false;
	record_write(&closed, &files, out);
	return true;
}

static bool rewrite_listing(struct span text, struct buffer *out)
{
	SCOPED(billed_runs) billed = { 0 };

	if (!runs_file_read(text, &billed))
		return false;
	VECTOR_EACH(run, &billed.runs)
		require(party_payer(billed_party(&billed, run->party), run->start));
	runs_file_write(&billed, out);
	return true;
}

static void fuzz(struct span input)
{
	SCOPED(buffer) summed = { 0 }, once = { 0 }, twice = { 0 };

	rewrite_record(input, &once);
	buffer_reset(&once);
	/* No fuzzer guesses a checksum. */
	buffer_add(&summed, input);
	buffer_printf(&summed, "end|%" PRIu32 "\n", record_sum(0, input));
	if (rewrite_record(buffer_span(&summed), &once))
		require(rewrite_record(buffer_span(&once), &twice) &&
			span_equal(buffer_span(&once), buffer_span(&twice)));
	buffer_reset(&once);
	if (rewrite_listing(input, &once))
		require(rewrite_listing(buffer_span(&once), &twice));
}

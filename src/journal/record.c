#include "journal/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "gpuacct/base/version.h"
#include "gpuacct/input/cells.h"
#include "journal/words.h"

#define FIRST_WORD "#gpuacct-journal "
#define LAST_WORD "end|"

uint32_t record_sum(uint32_t sum, struct span bytes)
{
	return (uint32_t)crc32_z(sum, (const Bytef *)bytes.ptr, bytes.len);
}

static void add_fact(struct buffer *out, const char *name, const char *text)
{
	buffer_add_string(out, name);
	words_add_text(out, text);
	buffer_add_byte(out, '\n');
}

void record_write(const struct closed_month *closed, const struct month_files *files,
		  struct buffer *out)
{
	buffer_printf(out, FIRST_WORD "%d\nmonth|%s|%" PRId64 "|%" PRId64 "\n", JOURNAL_VERSION,
		      month_label(closed->month).text, closed->window.since, closed->window.until);
	if (files->has_previous)
		buffer_printf(out, "after|%" PRIu32 "\n", files->previous_sum);
	add_fact(out, "payer", closed->payer_key);
	add_fact(out, "zone", closed->zone);
	add_fact(out, "currency", closed->currency);
	for (uint32_t id = 1; id <= closed->clusters.count; id++)
		add_fact(out, "cluster", intern_string(&closed->clusters, id));
	VECTOR_EACH(file, &files->list)
		buffer_printf(out, "file|%s|%" PRId64 "|%" PRIu32 "\n", file->name, file->size,
			      file->sum);
	VECTOR_EACH(line, &closed->lines) {
		buffer_add_string(out, bill_kind_at(line->kind));
		words_add_text(out, line->payer);
		words_add_text(out, month_label(line->month).text);
		words_add_number(out, line->cents);
		words_add_text(out, line->note);
		buffer_add_byte(out, '\n');
	}
	buffer_printf(out, LAST_WORD "%" PRIu32 "\n", record_sum(0, buffer_span(out)));
}

static bool read_file(struct span line, struct closed_month *closed, struct month_files *files)
{
	struct file_sum *file = VECTOR_PUSH(&files->list);
	struct span name, month;

	if (!span_split(&line, '|', &name) || !words_take_number(&line, &file->size) ||
	    !words_take_uint32(&line, &file->sum))
		return false;
	snprintf(file->name, sizeof(file->name), "%.*s", SPAN_SHOWN(name));
	month = name;
	if (span_skip(&month, RUNS_PREFIX) && span_skip_end(&month, RUNS_SUFFIX))
		return month_parse(month, VECTOR_PUSH(&closed->listed));
	return span_is(name, BILLS_FILE) || span_is(name, RATES_FILE);
}

static bool read_bill_line(struct span line, enum bill_kind kind, struct intern *texts,
			   struct closed_month *closed)
{
	struct bill_line *billed = VECTOR_PUSH(&closed->lines);

	billed->kind = kind;
	return words_take_text(&line, texts, &billed->payer) && *billed->payer &&
	       words_take_month(&line, &billed->month) &&
	       words_take_number(&line, &billed->cents) &&
	       words_take_text(&line, texts, &billed->note);
}

static bool read_line(struct span line, struct intern *texts, struct closed_month *closed,
		      struct month_files *files)
{
	const char *cluster;
	struct span name;

	span_split(&line, '|', &name);
	for (enum bill_kind kind = 0; kind < BILL_KIND_COUNT; kind++)
		if (span_is(name, bill_kind_at(kind)))
			return read_bill_line(line, kind, texts, closed);
	if (span_is(name, "month"))
		return words_take_month(&line, &closed->month) &&
		       words_take_number(&line, &closed->window.since) &&
		       words_take_number(&line, &closed->window.until);
	if (span_is(name, "after"))
		return files->has_previous = words_take_uint32(&line, &files->previous_sum);
	if (span_is(name, "payer"))
		return words_take_text(&line, texts, &closed->payer_key);
	if (span_is(name, "zone"))
		return words_take_text(&line, texts, &closed->zone);
	if (span_is(name, "currency"))
		return words_take_text(&line, texts, &closed->currency);
	if (span_is(name, "cluster"))
		return words_take_text(&line, texts, &cluster) &&
		       intern_add_string(&closed->clusters, cluster);
	return span_is(name, "file") && read_file(line, closed, files);
}

/* Take the last line off, if it has the sum of the others. */
static bool take_sum(struct span *text, uint32_t *sum)
{
	struct span last = *text;
	const char *start;

	if (!span_skip_end(&last, "\n") || !(start = memrchr(last.ptr, '\n', last.len)))
		return false;
	last = span_between(start + 1, last.ptr + last.len);
	*text = span_between(text->ptr, start + 1);
	return span_skip(&last, LAST_WORD) && words_take_uint32(&last, sum) && !last.ptr &&
	       *sum == record_sum(0, *text);
}

int record_read(struct span text, struct intern *texts, struct closed_month *closed,
		struct month_files *files, struct error *err)
{
	const bool is_whole = take_sum(&text, &closed->sum);
	int64_t version = 0;
	struct span line;

	if (take_line(&text, &line) && span_skip(&line, FIRST_WORD) &&
	    span_to_number(line, &version) && version > JOURNAL_VERSION)
		return error_set(err,
				 "it is from a newer release: its version is %" PRId64
				 ", and gpuacct " GPUACCT_VERSION " reads up to %d; upgrade it",
				 version, JOURNAL_VERSION);
	if (!is_whole || version < 1)
		return error_set(err, "it was cut or altered; " RESTORE);
	while (take_line(&text, &line))
		if (!read_line(line, texts, closed, files))
			return error_set(err, "the line \"%.*s\" makes no sense; " RESTORE,
					 SPAN_SHOWN(line));
	if (!closed->month || !closed->payer_key || !closed->zone || !closed->currency ||
	    !window_length(closed->window) || window_length(closed->window) > 32 * DAY_S ||
	    closed->window.since < -DAY_S || closed->window.until > UINT32_MAX ||
	    !bill_lines_fit(&closed->lines))
		return error_set(err, "it lacks a line, or has a number that cannot be; " RESTORE);
	return 0;
}

void month_files_release(struct month_files *files)
{
	free(files->list.items);
}

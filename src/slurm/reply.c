#include "gpuacct/slurm/reply.h"

/* With `most` cells, the last takes the rest of the line. */
static size_t split(struct span line, struct span *cells, size_t most)
{
	size_t count = 0;

	while (count + 1 < most && span_split(&line, '|', &cells[count])) {
		cells[count] = span_trim(cells[count]);
		count++;
	}
	if (line.ptr)
		cells[count++] = span_trim(line);
	return count;
}

/* Free text may hold line breaks. The lines after its first have too few cells for a row. */
static void take_rest_of_text(struct reply *reply)
{
	struct span *text = &reply->cells[reply->width - 1], ahead = reply->rest, line,
		    cells[MOST_REPLY_COLUMNS];

	while (span_split(&ahead, '\n', &line) && ahead.ptr &&
	       split(line, cells, reply->width) < reply->width) {
		*text = span_trim(span_between(text->ptr, line.ptr + line.len));
		reply->rest = ahead;
	}
}

int reply_open(struct reply *reply, struct span text, const char *heading, struct error *err)
{
	struct span line;

	*reply = (struct reply){ .rest = text };
	while (span_split(&reply->rest, '\n', &line)) {
		reply->width = split(line, reply->headings, MOST_REPLY_COLUMNS);
		for (size_t i = 0; i < reply->width; i++)
			if (span_is_any_case(reply->headings[i], heading))
				return 0;
	}
	return error_set(err, "its answer has no %s column", heading);
}

int reply_next(struct reply *reply, struct error *err)
{
	const struct span last = reply->headings[reply->width - 1];
	const bool ends_in_text = span_is(last, "Reason") || span_is(last, "Name");
	struct span line;

	while (span_split(&reply->rest, '\n', &line)) {
		if (span_trim(line).len == 0)
			continue;
		if (!reply->rest.ptr ||
		    split(line, reply->cells, ends_in_text ? reply->width : MOST_REPLY_COLUMNS) !=
			    reply->width)
			return error_set(err, "the row \"%.*s\" does not fit its header",
					 SPAN_SHOWN(line));
		if (ends_in_text)
			take_rest_of_text(reply);
		return 1;
	}
	return 0;
}

struct span reply_cell(const struct reply *reply, const char *heading)
{
	for (size_t i = 0; i < reply->width; i++)
		if (span_is_any_case(reply->headings[i], heading))
			return reply->cells[i];
	return span_of("");
}

int reply_time(const struct reply *reply, const char *heading, const struct zone *zone,
	       int64_t *instant, struct error *err)
{
	struct span cell = reply_cell(reply, heading);
	OWNED char *text = NULL;

	*instant = INT64_MAX;
	if (span_is(cell, "Unknown") || span_is(cell, "None") || span_to_number(cell, instant))
		return 0;
	text = span_copy(cell);
	if (period_parse_instant(text, zone, instant, err) < 0 || *instant < 0)
		return error_set(err, "%s \"%.*s\" is not a time", heading, SPAN_SHOWN(cell));
	return 0;
}

struct span config_value(struct span config, const char *name)
{
	struct span line, key, found = { 0 };

	while (span_split(&config, '\n', &line))
		if (span_split(&line, '=', &key) && line.ptr &&
		    span_is_any_case(span_trim(key), name))
			found = span_trim(line);
	return found;
}

bool config_lists(struct span value, const char *word)
{
	struct span item;

	while (span_split(&value, ',', &item))
		if (span_is_any_case(span_trim(item), word))
			return true;
	return false;
}

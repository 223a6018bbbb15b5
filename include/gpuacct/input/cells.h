/* One row of text, cut into cells. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/memory.h"

#define NO_COLUMN SIZE_MAX
#define MOST_COLUMNS 1024
#define MOST_TITLE_LINES 100
#define LONGEST_RECORD ((size_t)16 << 20)

/*
 * Cell i runs from edges[i] to the `gap` bytes before edges[i + 1], so removing
 * an edge joins two cells. All zero is ready for use. No text may reach 4 GiB.
 */
struct cells {
	const char *text;
	VECTOR(uint32_t) edges;
	uint32_t gap;
	struct buffer copy; /* holds `text` where it had to be rewritten */
};

static inline size_t cells_count(const struct cells *cells)
{
	return cells->edges.count - 1;
}

static inline struct span cells_at(const struct cells *cells, size_t index)
{
	const uint32_t *edge = &cells->edges.items[index];

	return (struct span){ cells->text + edge[0], edge[1] - edge[0] - cells->gap };
}

/* Move the next line, less its LF or CRLF, from *rest to *line. False at the end. */
bool take_line(struct span *rest, struct span *line);

/* Cut `text` at every delimiter, as sacct joined it. The cells point into it. */
void cells_split(struct cells *cells, struct span text, struct span delimiter);

/* The text that was split goes on, by a line break, up to `end`. */
void cells_split_more(struct cells *cells, const char *end, struct span delimiter);

/* Build a row in `copy`, with `separator` between its cells. */
void cells_clear(struct cells *cells);
void cells_add(struct cells *cells, struct span cell, char separator);

/*
 * Take one row of CSV, which quoted line breaks may spread over several lines.
 * A line whose quotes are not CSV's is cut as it stands. Returns false, having
 * taken one such line, if a quote was still open at the end of the text.
 */
bool cells_take_quoted(struct cells *cells, struct span *rest, char separator);

/* Drop blank cells from the end, as long as more than `keep` are left. */
void cells_drop_blanks(struct cells *cells, size_t keep);

/* All of the cells, and what is between them. */
struct span cells_text(const struct cells *cells);

size_t count_byte(struct span text, char byte);
void cells_release(struct cells *cells);

/* How well a separator serves; 0 for not at all. */
typedef size_t separator_score(void *context, struct span separator);

/* Set *best to the first of `candidates`, which end in NULL, with the top score. Returns that. */
size_t separator_choose(const char *const *candidates, separator_score *score, void *context,
			const char **best);

/* cat leaves a byte order mark inside a file, too. */
static inline bool skip_byte_order_mark(struct span *text)
{
	return span_skip(text, "\xef\xbb\xbf");
}

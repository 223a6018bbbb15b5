/* The output formats. Each turns a report into bytes, and cannot fail. */
#pragma once

#include "gpuacct/ledger/report.h"

/* What --prometheus-label puts on every series. All zero is none. */
struct series_labels {
	struct intern names;
	struct buffer text; /* as it stands between the braces */
};

/* Add NAME=VALUE. */
int series_labels_add(struct series_labels *labels, const char *text, struct error *err);
void series_labels_release(struct series_labels *labels);

/* What the body of a mail takes. The lengths are in characters. */
enum {
	MAIL_MOST_ROWS = 100,
	MAIL_LONGEST_NAME = 60,
	MAIL_LONGEST_PHRASE = 200,
};

struct render_options {
	/* If set, it is given `out` between two rows, and may write that out and empty it. */
	void (*drain)(void *sink, struct buffer *out);
	void *sink;
	bool no_header;
	bool is_one_line;		    /* of JSON */
	const struct series_labels *labels; /* may be NULL */
	bool is_mail;			    /* its body, which has the first rows only */
	bool is_terminal;		    /* bars are welcome, and rows must not wrap */
	bool has_colour;
	bool is_utf8; /* the terminal can show more than ASCII */
	size_t width; /* of the terminal; 0 if not known */
};

static inline void render_end_row(const struct render_options *options, struct buffer *out)
{
	if (options->drain)
		options->drain(options->sink, out);
}

/* Adds the whole report to `out`. */
typedef void renderer(const struct report *report, const struct render_options *options,
		      struct buffer *out);

renderer render_text, render_csv, render_tsv, render_json, render_html, render_prometheus;

struct format {
	const char *name;
	const char *extensions; /* that make -o pick it, with commas between */
	renderer *render;
	bool needs_trend;
	bool takes_rows_in_turn; /* once each, and is done with one by the next */
	bool keeps_series;	 /* its reader keeps each row for ever */
};

/* NULL past the last. The first is the default. */
const struct format *format_at(size_t index);

/* A choice_list of the formats. */
const char *format_name_at(size_t index);

/* The format that a file's extension asks for, else the default. */
const struct format *format_for_path(const char *path);

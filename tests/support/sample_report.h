/* Reports made by hand, for the tests of render/ and mail/. */
#ifndef GPUACCT_TESTS_SAMPLE_REPORT_H
#define GPUACCT_TESTS_SAMPLE_REPORT_H

#include "gpuacct/render/format.h"
#include "support/unit.h"

struct sample {
	struct zone zone;
	struct report report;
	struct cell totals[16];
	struct buffer out;
};

static inline void sample_set_period(struct sample *sample, const char *since, const char *until)
{
	struct window window = { 0 };
	struct error err;

	expect(period_parse_instant(since, &sample->zone, &window.since, &err) == 0 &&
		       period_parse_instant(until, &sample->zone, &window.until, &err) == 0 &&
		       period_of_window(window, &sample->zone, &sample->report.period, &err) == 0,
	       "%s", err.text);
}

/* Only before the first row. */
static inline void sample_add_column(struct sample *sample, struct column column, struct cell total)
{
	sample->totals[sample->report.columns.count] = total;
	*VECTOR_PUSH(&sample->report.columns) = column;
}

/* February 2025 by user, on 8 GPUs, of which `gpu_seconds` were used in 3 runs. No rows yet. */
static inline void sample_start(struct sample *sample, const char *zone, int64_t gpu_seconds)
{
	const int64_t available_s = DAY_S * 28 * 8;
	struct error err;

	*sample = (struct sample){ 0 };
	expect(zone_load(&sample->zone, zone, INT64_MAX, &err) == 0, "%s", err.text);
	sample->report = (struct report){
		.zone = &sample->zone,
		.now = 1750000000,
		.scope = "",
		.capacity = { "events", available_s, .gpus = cell_integer(8) },
		.gpu_seconds = gpu_seconds,
		.runs = 3,
		.used_percent = cell_percent(gpu_seconds, available_s),
		.key_count = 1,
		.totals = sample->totals,
	};
	sample_set_period(sample, "2025-02-01", "2025-03-01");
	sample_add_column(sample, (struct column){ "user", "User", "who", .unit = UNIT_KEY },
			  (struct cell){ 0 });
	sample_add_column(sample,
			  (struct column){ "gpu_seconds", NULL, "time", .unit = UNIT_SECONDS },
			  cell_integer(gpu_seconds));
	sample_add_column(sample,
			  (struct column){ "gpu_hours", "GPU-hours", "time", UNIT_HOURS,
					   .heading_has_unit = true },
			  cell_hours(gpu_seconds));
	sample_add_column(sample,
			  (struct column){ "share_percent", "Share", "part", .unit = UNIT_PERCENT },
			  cell_percent(gpu_seconds, gpu_seconds));
	sample_add_column(sample, (struct column){ "runs", "Runs", "runs", .unit = UNIT_COUNT },
			  cell_integer(3));
}

/* A user with one run. Returns the row's further measures, which are unknown. */
static inline struct cell *sample_add_row(struct sample *sample, const char *user, int64_t seconds)
{
	struct report *report = &sample->report;
	size_t width = report->columns.count;
	struct cell *row;

	report->cells = memory_resize(report->cells, ++report->row_count * width, sizeof(*row));
	row = memset(report->cells + (report->row_count - 1) * width, 0, width * sizeof(*row));
	*row++ = cell_text(intern_string(&report->texts, intern_add_string(&report->texts, user)));
	row[COLUMN_GPU_SECONDS] = cell_integer(seconds);
	row[COLUMN_GPU_HOURS] = cell_hours(seconds);
	row[COLUMN_SHARE_PERCENT] = cell_percent(seconds, report->gpu_seconds);
	row[COLUMN_RUNS] = cell_integer(1);
	return row + STANDARD_COLUMN_COUNT;
}

static inline void sample_forget_capacity(struct sample *sample)
{
	sample->report.capacity = (struct report_capacity){ 0 };
	sample->report.used_percent = (struct cell){ 0 };
}

static inline struct cell sample_money(int64_t hundredths)
{
	return (struct cell){ .kind = CELL_MONEY, .integer = hundredths };
}

/* Lasts until the next call. */
static inline const char *sample_render(struct sample *sample, renderer *render,
					struct render_options options)
{
	buffer_reset(&sample->out);
	render(&sample->report, &options, &sample->out);
	return buffer_string(&sample->out);
}

static inline void sample_release(struct sample *sample)
{
	free(sample->report.columns.items);
	free(sample->report.cells);
	free(sample->report.trend.items);
	intern_release(&sample->report.texts);
	zone_release(&sample->zone);
	buffer_release(&sample->out);
}

/* Up to 12 pieces, each of which means something to one format or another. */
static inline const char *sample_odd_name(uint64_t *seed, struct buffer *name)
{
	static const char *const pieces[] = {
		"a", " ",  ",", ";",  "\"", "'",  "\\",	  "\\x1b", "\n",       "\r",   "\t",
		"=", "+",  "-", "@",  ".",  "<",  "&",	  "=?",	   "\033[2J",  "\x7f", "\xff",
		"é", "漢", "😀", "＝", "}",  "=_", "\xc3", "From ", "\xc2\x9b", "%s",
	};

	buffer_reset(name);
	for (uint32_t left = 1 + random_below(seed, 12); left > 0; left--)
		buffer_add_string(name, pieces[random_below(seed, ARRAY_LEN(pieces))]);
	return buffer_string(name);
}

static inline void expect_text(const char *output, const char *part)
{
	expect(strstr(output, part), "no \"%s\" in:\n%s", part, output);
}

static inline size_t count_text(const char *output, const char *part)
{
	size_t count = 0;

	for (; (output = strstr(output, part)) != NULL; output += strlen(part))
		count++;
	return count;
}

#endif

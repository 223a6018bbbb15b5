/* A meter's totals, for people and for programs. */
#pragma once

#include "gpuacct/meter/probe.h"

struct summary {
	const struct probe *probe;
	const struct meter_totals *meter;
	const char *label; /* or NULL */
};

struct warnings summary_warnings(const struct summary *summary);

void summary_add_text(const struct summary *summary, struct buffer *out);
void summary_add_json(const struct summary *summary, struct buffer *out);

/* One short line, with no line break. `now_ns` may be later than the last sample. */
void summary_add_line(const struct summary *summary, int64_t now_ns, struct buffer *out);

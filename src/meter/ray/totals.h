/* A Ray cluster's readings, added up, and its part of a summary. No I/O. */
#pragma once

#include "gpuacct/render/json_writer.h"
#include "meter/ray/reply.h"

struct ray_reading {
	bool has_nodes;
	struct ray_nodes nodes;
	struct ray_usage usage;
	bool usage_failed;  /* rather than that Ray had no figure */
	struct error fault; /* of the nodes, else of the usage */
};

/* All zero is empty. What is not known is NAN. */
struct ray_totals {
	double gpus, reserved; /* in the last sample */
	int64_t peak_gpus;
	struct gap gap;

	bool was_reserved_said;
	double reserved_gpu_seconds;
	int64_t reserved_known_ns;
	int64_t silent_ns; /* for how long Ray has now had no figure */
	bool is_in_reserved_gap;
	struct warnings reserved_warnings;

	double stamp;
	int64_t stamp_seen_ns; /* when it last changed */
};

/* Add the interval from one reading to the next. For the first interval, they may be the same. */
void ray_totals_add(struct ray_totals *totals, const struct ray_reading *from,
		    const struct ray_reading *to, struct sample_interval interval,
		    struct meter_totals *meter);

void ray_totals_add_warnings(const struct ray_totals *totals, struct warnings *warnings);
void ray_totals_put_json(const struct ray_totals *totals, const struct meter_totals *meter,
			 struct json_writer *json);
void ray_totals_add_text(const struct ray_totals *totals, const struct meter_totals *meter,
			 struct buffer *out);
void ray_totals_add_line(const struct ray_totals *totals, struct buffer *out);

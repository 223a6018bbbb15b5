/* What the sampling loop needs from a source of readings. */
#pragma once

#include "gpuacct/meter/totals.h"
#include "gpuacct/render/json_writer.h"

struct probe;

/* When a sample was taken. */
struct sample_time {
	int64_t epoch_ns, elapsed_ns;
};

/*
 * A sample is read, counted and recorded, in that order and by one thread.
 * Meanwhile another may describe the totals, so only `count` may change them.
 */
struct probe_kind {
	const char *name;	    /* of the command */
	const char *sample_columns; /* of --samples, after the times */

	/*
	 * May be slow. False if it gave nothing, so that trying again at once is no use.
	 * Only a full sample need have what is costly to read. The first and the last are full.
	 */
	bool (*read)(struct probe *probe, bool is_full);
	/*
	 * Read what cannot wait for a sample. Returns when to call again, by io_clock_ns(). May be
	 * NULL.
	 */
	int64_t (*tend)(struct probe *probe);
	/* Add the interval that ends with that reading. The first interval has no length. */
	void (*count)(struct probe *probe, struct sample_interval interval,
		      struct meter_totals *meter);
	/* Add its rows of --samples, each beginning with `times`. */
	void (*add_rows)(const struct probe *probe, const char *times, struct buffer *out);
	/* Write whatever else it keeps of a sample. May be slow, or NULL. */
	void (*record)(struct probe *probe, struct sample_time moment);

	/* Add its part of a summary, and of the live line. The first may be NULL. */
	void (*add_warnings)(const struct probe *probe, struct warnings *warnings);
	void (*put_json)(const struct probe *probe, const struct meter_totals *meter,
			 struct json_writer *json);
	void (*add_text)(const struct probe *probe, const struct meter_totals *meter,
			 struct buffer *out);
	void (*add_line)(const struct probe *probe, struct buffer *out);

	/* Frees the probe. Returns -1 if a file of its own is incomplete, which was said. */
	int (*close)(struct probe *probe);
};

/* The first member of each probe's own struct. */
struct probe {
	const struct probe_kind *kind;
	char place[256];	  /* whose GPUs these are: a dump's cluster */
	int64_t patience_ns;	  /* a reading that takes longer will never end */
	int64_t full_interval_ns; /* a full sample follows each multiple of it on the clock; 0 for
				     all */
};

/* Set the place to a host's name, or for NULL to this machine's. */
void probe_set_place(struct probe *probe, const char *host);

/* A figure that is not known is NAN: null in JSON, empty in CSV, and n/a in text. */
void probe_add_field(struct buffer *out, double value, int decimals);

struct figure_text {
	char text[48];
};

/* "12.5 W", with " W" as the unit. */
struct figure_text figure_format(double value, int decimals, const char *unit);

/*
 * A time zone as a table of offsets. The C library knows one zone at a time,
 * takes a misspelt one for UTC, and reads a repeated hour by the call before.
 * A table serves several zones and any number of threads, exactly.
 */
#pragma once

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/memory.h"

/* Slurm's times have 32 bits, and so end in 2106. */
#define ZONE_LAST_YEAR 2106

struct zone_era {
	int64_t since;
	int64_t offset_s; /* east of UTC */
};

struct zone {
	char name[256];	  /* loads this zone again, on another machine too */
	bool is_nameless; /* the name is only its rule of today */
	VECTOR(struct zone_era) eras;
	int64_t known_until; /* the last offset is taken to hold after this */
};

/* `name` is anything that TZ may hold, or NULL for TZ itself or else the system's zone.
 * This sets TZ for a moment, so no other thread may be running. Far years are slow to ask for, so
 * the table ends two years after the later of today and `needed_until`. */
int zone_load(struct zone *zone, const char *name, int64_t needed_until, struct error *err);
/* Eras come in order. The first reaches back for ever. */
void zone_add_era(struct zone *zone, int64_t since, int64_t offset_s);

/* Up to past->known_until, use the eras of `past`. */
void zone_take_past(struct zone *zone, const struct zone *past);
void zone_release(struct zone *zone);

/* What the clocks show at an instant, and the day that is. */
int64_t zone_wall(const struct zone *zone, int64_t instant);
int64_t zone_day(const struct zone *zone, int64_t instant);

/* The instant at which the hour on the clocks began. */
int64_t zone_hour_start(const struct zone *zone, int64_t instant);

/* When that hour ends, or sooner the clocks change. */
int64_t zone_hour_end(const struct zone *zone, int64_t instant);

/* How many instants show a wall time: 0, 1, or 2 with the earlier first. */
int zone_instants(const struct zone *zone, int64_t wall, int64_t instants[2]);

/* The first instant at which the clocks show `wall` or later. */
int64_t zone_first_instant(const struct zone *zone, int64_t wall);

/* Wall times in [since, until) occur once each, at the wall time less offset_s. */
struct zone_stretch {
	int64_t since, until, offset_s;
};

/* The stretch around `wall`, to convert its neighbours quickly. False at a clock change. */
bool zone_find_stretch(const struct zone *zone, int64_t wall, struct zone_stretch *stretch);

struct time_text {
	char text[40];
};

/* 2025-03-01T00:00:00, and 2025-03-01T00:00:00+01:00. */
struct time_text zone_format(const struct zone *zone, int64_t instant);
struct time_text zone_format_with_offset(const struct zone *zone, int64_t instant);

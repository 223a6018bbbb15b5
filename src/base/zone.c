/* Converting with a zone's table. zone_load.c builds it. */
#include "gpuacct/base/zone.h"

#include <stdio.h>

#include "gpuacct/base/digits.h"
#include "gpuacct/base/search.h"

/* The first era begins long before any instant. */
static size_t era_at(const struct zone *zone, int64_t instant)
{
	return LAST_BEGUN(zone->eras.items, zone->eras.count, since, instant);
}

/* The wall time at which an era gives way to the next, by its own clock. */
static int64_t wall_at_end(const struct zone *zone, size_t era)
{
	if (era + 1 == zone->eras.count)
		return INT64_MAX;
	return zone->eras.items[era + 1].since + zone->eras.items[era].offset_s;
}

static int64_t wall_at_start(const struct zone *zone, size_t era)
{
	return zone->eras.items[era].since + zone->eras.items[era].offset_s;
}

/* The first era whose clock gets past `wall`. No offset reaches two days. */
static size_t era_reaching(const struct zone *zone, int64_t wall)
{
	size_t era = era_at(zone, wall - 2 * DAY_S);

	while (wall_at_end(zone, era) <= wall)
		era++;
	return era;
}

int64_t zone_wall(const struct zone *zone, int64_t instant)
{
	return instant + zone->eras.items[era_at(zone, instant)].offset_s;
}

int64_t zone_day(const struct zone *zone, int64_t instant)
{
	return floor_divide(zone_wall(zone, instant), DAY_S);
}

int64_t zone_hour_start(const struct zone *zone, int64_t instant)
{
	int64_t wall = zone_wall(zone, instant);

	return instant - (wall - floor_divide(wall, HOUR_S) * HOUR_S);
}

int64_t zone_hour_end(const struct zone *zone, int64_t instant)
{
	size_t next = era_at(zone, instant) + 1;
	int64_t end = zone_hour_start(zone, instant) + HOUR_S;

	return next < zone->eras.count ? LESSER(end, zone->eras.items[next].since) : end;
}

int zone_instants(const struct zone *zone, int64_t wall, int64_t instants[2])
{
	size_t first = era_reaching(zone, wall);
	int count = 0;

	for (size_t era = first; era < first + 2 && era < zone->eras.count; era++)
		if (wall >= wall_at_start(zone, era) && wall < wall_at_end(zone, era))
			instants[count++] = wall - zone->eras.items[era].offset_s;
	return count;
}

int64_t zone_first_instant(const struct zone *zone, int64_t wall)
{
	const struct zone_era *era = &zone->eras.items[era_reaching(zone, wall)];

	return GREATER(wall - era->offset_s, era->since);
}

bool zone_find_stretch(const struct zone *zone, int64_t wall, struct zone_stretch *stretch)
{
	size_t era = era_reaching(zone, wall);
	struct zone_stretch found = { wall_at_start(zone, era), wall_at_end(zone, era),
				      zone->eras.items[era].offset_s };

	if (era > 0)
		found.since = GREATER(found.since, wall_at_end(zone, era - 1));
	if (era + 1 < zone->eras.count)
		found.until = LESSER(found.until, wall_at_start(zone, era + 1));
	if (wall < found.since || wall >= found.until)
		return false;
	*stretch = found;
	return true;
}

/* Returns where the text ends. printf() would take a third of the time of listing every run. */
static char *put_wall(char *at, int64_t wall)
{
	int64_t day = floor_divide(wall, DAY_S);
	struct date date = calendar_date(day);

	if (date.year < 0 || date.year > 9999) {
		at += snprintf(at, sizeof("-2147483648"), "%04d", date.year);
	} else {
		at = digits_put_pair(at, (uint64_t)date.year / 100);
		at = digits_put_pair(at, (uint64_t)date.year % 100);
	}
	*at++ = '-';
	at = digits_put_pair(at, (uint64_t)date.month);
	*at++ = '-';
	at = digits_put_pair(at, (uint64_t)date.day);
	*at++ = 'T';
	return digits_put_clock(at, (uint32_t)(wall - day * DAY_S));
}

struct time_text zone_format(const struct zone *zone, int64_t instant)
{
	struct time_text out;

	*put_wall(out.text, zone_wall(zone, instant)) = '\0';
	return out;
}

struct time_text zone_format_with_offset(const struct zone *zone, int64_t instant)
{
	int64_t wall = zone_wall(zone, instant), minutes = llabs(wall - instant) / MINUTE_S;
	struct time_text out;
	char *at = put_wall(out.text, wall);

	*at++ = wall < instant ? '-' : '+';
	at = digits_put_pair(at, (uint64_t)minutes / 60 % 100);
	*at++ = ':';
	*digits_put_pair(at, (uint64_t)minutes % 60) = '\0';
	return out;
}

void zone_add_era(struct zone *zone, int64_t since, int64_t offset_s)
{
	struct zone_era era = { zone->eras.count ? since : INT64_MIN / 2, offset_s };

	*VECTOR_PUSH(&zone->eras) = era;
}

void zone_take_past(struct zone *zone, const struct zone *past)
{
	struct zone joined = *zone;

	if (past->eras.count == 0)
		return;
	memset(&joined.eras, 0, sizeof(joined.eras));
	VECTOR_EACH(era, &past->eras)
		zone_add_era(&joined, era->since, era->offset_s);
	VECTOR_EACH(era, &zone->eras)
		if (era->since > past->known_until)
			zone_add_era(&joined, era->since, era->offset_s);
	joined.known_until = GREATER(zone->known_until, past->known_until);
	joined.is_nameless = true;
	zone_release(zone);
	*zone = joined;
}

void zone_release(struct zone *zone)
{
	free(zone->eras.items);
	*zone = (struct zone){ 0 };
}

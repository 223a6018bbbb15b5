
#include "sacct/ambiguity.h"

struct known_times {
	MAP(bool) is_found; /* by struct job_time */
	struct window range;
};

struct job_time {
	uint64_t job;
	uint32_t moment, instant;
};

void ambiguities_move(struct ambiguities *ambiguities, struct ambiguities *from, size_t offset)
{
	VECTOR_EACH(ambiguity, &from->list) {
		ambiguity->run += offset;
		*VECTOR_PUSH(&ambiguities->list) = *ambiguity;
	}
	from->list.count = 0;
}

static uint32_t *moment_of(struct run *run, enum moment moment)
{
	uint32_t *const moments[MOMENT_COUNT] = { &run->submit, &run->eligible, &run->start,
						  &run->end };

	return moments[moment];
}

static void add_candidate(struct known_times *known_times, struct job_time time)
{
	*MAP_ADD(&known_times->is_found, BYTES_OF(time), NULL) = false;
	known_times->range.since = LESSER(known_times->range.since, time.instant);
	known_times->range.until = GREATER(known_times->range.until, time.instant + INT64_C(1));
}

static bool *found(const struct known_times *known_times, struct job_time time)
{
	return MAP_FIND(&known_times->is_found, BYTES_OF(time));
}

static void mark_known_times(struct known_times *known_times, struct run *run)
{
	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
		uint32_t instant = *moment_of(run, moment);
		bool *is_found = NULL;

		if (instant >= known_times->range.since && instant < known_times->range.until &&
		    (moment != MOMENT_END || run->ending == RUN_FINISHED))
			is_found =
				found(known_times, (struct job_time){ run->job, moment, instant });
		if (is_found)
			*is_found = true;
	}
}

static void choose_instants(const struct known_times *known_times,
			    const struct ambiguity *ambiguity, struct run *run)
{
	struct run settled = *run;
	bool is_end_known = false;
	uint32_t moved;

	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
		uint32_t *instant = moment_of(&settled, moment), other = ambiguity->other[moment];
		bool is_confirmed;

		if (!other)
			continue;
		is_confirmed = *found(known_times, (struct job_time){ run->job, moment, *instant });
		if (!is_confirmed &&
		    *found(known_times, (struct job_time){ run->job, moment, other })) {
			*instant = other;
			is_confirmed = true;
		}
		is_end_known = is_confirmed && moment == MOMENT_END;
	}
	/* An End that no row vouches for keeps its distance from Start, if it can. */
	moved = run->end + (settled.start - run->start);
	if (!is_end_known &&
	    (ambiguity->is_end_derived || (moved && ambiguity->other[MOMENT_END] == moved)))
		settled.end = moved;
	if (settled.end >= settled.start || run->ending == RUN_OPEN)
		*run = settled;
}

void ambiguities_settle(const struct ambiguities *ambiguities, struct run_set *set)
{
	struct known_times known_times = { .range = { INT64_MAX, 0 } };
	size_t next = 0;

	if (ambiguities->list.count == 0)
		return;
	VECTOR_EACH(ambiguity, &ambiguities->list) {
		struct run *run = &set->runs.items[ambiguity->run];

		for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
			if (!ambiguity->other[moment])
				continue;
			add_candidate(&known_times, (struct job_time){ run->job, moment,
								       *moment_of(run, moment) });
			add_candidate(&known_times, (struct job_time){ run->job, moment,
								       ambiguity->other[moment] });
		}
	}
	for (size_t i = 0; i < set->runs.count; i++) {
		if (next < ambiguities->list.count && ambiguities->list.items[next].run == i)
			next++;
		else if (set->runs.items[i].job)
			mark_known_times(&known_times, &set->runs.items[i]);
	}
	VECTOR_EACH(ambiguity, &ambiguities->list)
		choose_instants(&known_times, ambiguity, &set->runs.items[ambiguity->run]);
	MAP_RELEASE(&known_times.is_found);
}

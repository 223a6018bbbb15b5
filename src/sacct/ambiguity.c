/* Local times from the hour that the clocks repeat, settled by rows that know better. */
#include "sacct/timing.h"

struct witnesses {
	struct intern sought; /* of struct sighting */
	bool *is_found;	      /* by number */
	struct window range;
};

struct sighting {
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

static struct span key_of(const struct sighting *sighting)
{
	return (struct span){ (const char *)sighting, sizeof(*sighting) };
}

static void seek(struct witnesses *witnesses, struct sighting sighting)
{
	intern_add(&witnesses->sought, key_of(&sighting));
	witnesses->range.since = LESSER(witnesses->range.since, sighting.instant);
	witnesses->range.until = GREATER(witnesses->range.until, sighting.instant + INT64_C(1));
}

static bool *found(const struct witnesses *witnesses, struct sighting sighting)
{
	return &witnesses->is_found[intern_find(&witnesses->sought, key_of(&sighting))];
}

static void hear(struct witnesses *witnesses, struct run *run)
{
	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
		uint32_t instant = *moment_of(run, moment);

		if (instant >= witnesses->range.since && instant < witnesses->range.until &&
		    (moment != MOMENT_END || run->ending == RUN_FINISHED))
			*found(witnesses, (struct sighting){ run->job, moment, instant }) = true;
	}
}

static void settle(const struct witnesses *witnesses, const struct ambiguity *ambiguity,
		   struct run *run)
{
	struct run settled = *run;
	bool is_end_known = false;
	uint32_t moved;

	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
		uint32_t *instant = moment_of(&settled, moment), other = ambiguity->other[moment];
		bool is_borne_out;

		if (!other)
			continue;
		is_borne_out = *found(witnesses, (struct sighting){ run->job, moment, *instant });
		if (!is_borne_out &&
		    *found(witnesses, (struct sighting){ run->job, moment, other })) {
			*instant = other;
			is_borne_out = true;
		}
		is_end_known = is_borne_out && moment == MOMENT_END;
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
	struct witnesses witnesses = { .range = { INT64_MAX, 0 } };
	size_t next = 0;

	if (ambiguities->list.count == 0)
		return;
	VECTOR_EACH(ambiguity, &ambiguities->list) {
		struct run *run = &set->runs.items[ambiguity->run];

		for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
			if (!ambiguity->other[moment])
				continue;
			seek(&witnesses,
			     (struct sighting){ run->job, moment, *moment_of(run, moment) });
			seek(&witnesses,
			     (struct sighting){ run->job, moment, ambiguity->other[moment] });
		}
	}
	witnesses.is_found = memory_zeroed((size_t)witnesses.sought.count + 1, sizeof(bool));
	for (size_t i = 0; i < set->runs.count; i++) {
		if (next < ambiguities->list.count && ambiguities->list.items[next].run == i)
			next++;
		else if (set->runs.items[i].job)
			hear(&witnesses, &set->runs.items[i]);
	}
	VECTOR_EACH(ambiguity, &ambiguities->list)
		settle(&witnesses, ambiguity, &set->runs.items[ambiguity->run]);
	free(witnesses.is_found);
	intern_release(&witnesses.sought);
}

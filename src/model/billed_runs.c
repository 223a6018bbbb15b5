#include "gpuacct/model/billed_runs.h"

#include "gpuacct/base/search.h"

uint32_t billed_runs_add_party(struct billed_runs *billed, const struct party *party)
{
	SCOPED(buffer) key = { 0 };
	struct party *kept;
	bool is_new;

	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		buffer_printf(&key, "%s%c", party->names[i], '\0');
	VECTOR_EACH(turn, &party->turns) {
		buffer_add(&key, BYTES_OF(turn->since));
		buffer_printf(&key, "%s%c", turn->payer, '\0');
	}
	kept = MAP_ADD(&billed->parties, buffer_span(&key), &is_new);
	for (size_t i = 0; is_new && i < PARTY_NAME_COUNT; i++)
		kept->names[i] = intern_keep(&billed->texts, span_of(party->names[i]));
	for (size_t i = 0; is_new && i < party->turns.count; i++)
		*VECTOR_PUSH(&kept->turns) =
			(struct payer_turn){ party->turns.items[i].since,
					     intern_keep(&billed->texts,
							 span_of(party->turns.items[i].payer)) };
	return (uint32_t)(kept - billed->parties.items) + 1;
}

static int by_job(const void *left, const void *right)
{
	const struct billed_run *a = left, *b = right;

	return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->start, b->start);
}

void billed_runs_sort_new(struct billed_runs *billed)
{
	if (billed->runs.count > billed->known_count)
		memory_sort(billed->runs.items + billed->known_count,
			    billed->runs.count - billed->known_count, sizeof(struct billed_run),
			    by_job);
}

static uint64_t own_id(struct billed_runs *billed, const struct run_set *set, uint64_t job)
{
	return job_id_name(job)
		       ? job_id_add(&billed->ids, intern_span(&set->names, job_id_name(job)))
		       : job;
}

static size_t first_from(const struct billed_runs *billed, uint64_t job, uint32_t start)
{
	const struct billed_run sought = { job, .start = start };
	size_t low = 0, high = billed->known_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (by_job(&billed->runs.items[middle], &sought) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Among a job's runs that began from `first` to `last`. */
static uint32_t find_between(struct billed_runs *billed, const struct run_set *set,
			     const struct run *run, uint32_t first, uint32_t last)
{
	const uint64_t job = own_id(billed, set, run->job);
	const char *own = run_label(set, run, FIELD_CLUSTER);
	uint32_t party = 0;
	int best = 0;

	for (size_t i = first_from(billed, job, first); i < billed->known_count; i++) {
		struct billed_run *known = &billed->runs.items[i];
		const char *cluster = billed_party(billed, known->party)->names[PARTY_CLUSTER];
		const int likeness = 2 * (run->submit && run->submit == known->submit) +
				     (run->start == known->start);

		if (known->job != job || known->start > last)
			break;
		if (!likeness || (*cluster && *own && strcmp(cluster, own) != 0))
			continue;
		known->is_found = true;
		party = likeness > best ? known->party : party;
		best = GREATER(best, likeness);
	}
	return party;
}

/* By its Start first, since a job that is requeued in a loop has thousands of runs. */
uint32_t billed_runs_find(struct billed_runs *billed, const struct run_set *set,
			  const struct run *run)
{
	const uint32_t party = find_between(billed, set, run, run->start, run->start);

	return party ? party : find_between(billed, set, run, 0, UINT32_MAX);
}

void billed_runs_add(struct billed_runs *billed, const struct run_set *set, const struct run *run,
		     uint32_t party)
{
	*VECTOR_PUSH(&billed->runs) = (struct billed_run){ own_id(billed, set, run->job),
							   run->submit, run->start, party, true };
}

const char *party_payer(const struct party *party, int64_t instant)
{
	const struct payer_turn *turns = party->turns.items;

	return turns[LAST_BEGUN(turns, party->turns.count, since, instant)].payer;
}

void billed_runs_release(struct billed_runs *billed)
{
	VECTOR_EACH(party, &billed->parties)
		free(party->turns.items);
	MAP_RELEASE(&billed->parties);
	free(billed->runs.items);
	run_set_release(&billed->ids);
	intern_release(&billed->texts);
	*billed = (struct billed_runs){ 0 };
}

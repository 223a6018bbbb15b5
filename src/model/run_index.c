#include "gpuacct/model/run_index.h"

static struct span key_of(struct run_index *index, const struct run_set *set, const struct run *run,
			  bool by_submit)
{
	buffer_reset(&index->key);
	job_id_format(set, run->job, &index->key);
	buffer_add_byte(&index->key, by_submit ? '/' : '@');
	buffer_add_number(&index->key, by_submit ? run->submit : run->start, 1);
	return buffer_span(&index->key);
}

void run_index_make(struct run_index *index, const struct run_set *set)
{
	*index = (struct run_index){ .set = set };
	for (size_t place = 0; place < set->runs.count; place++) {
		const struct run *run = &set->runs.items[place];

		if (run->submit)
			*MAP_ADD(&index->places, key_of(index, set, run, true), NULL) = place;
		if (run->start)
			*MAP_ADD(&index->places, key_of(index, set, run, false), NULL) = place;
	}
}

const struct run *run_index_find(struct run_index *index, const struct run_set *set,
				 const struct run *run)
{
	const struct run *runs = index->set->runs.items;
	const size_t *place = MAP_FIND(&index->places, key_of(index, set, run, true));

	if (place)
		return &runs[*place];
	place = MAP_FIND(&index->places, key_of(index, set, run, false));
	return place && !(run->submit && runs[*place].submit) ? &runs[*place] : NULL;
}

void run_index_release(struct run_index *index)
{
	MAP_RELEASE(&index->places);
	buffer_release(&index->key);
}

void run_set_add_reaching(struct run_set *set, const struct run_set *from, struct window window)
{
	VECTOR_EACH(run, &from->runs)
		if (windows_meet(run_reach(run), window))
			run_set_copy(set, from, run);
	reading_set_add(&set->readings, &from->readings, window);
}

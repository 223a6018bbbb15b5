#include "query/wrong_clock.h"

static bool has_later_capture(const struct dataset *data, int64_t limit)
{
	const struct intern *captures = &data->runs.values[FIELD_CAPTURED];
	bool has = false;

	VECTOR_EACH(source, &data->sources)
		has |= source->taken > limit;
	for (uint32_t id = 1; id <= captures->count; id++)
		has |= strtoll(intern_string(captures, id), NULL, 10) > limit;
	return has;
}

static int64_t time_shown(const struct dataset *data, int64_t limit)
{
	int64_t shown = 0;

	VECTOR_EACH(source, &data->sources)
		if (source->taken <= limit || source->is_settled)
			shown = GREATER(shown, source_seen(source).until);
	VECTOR_EACH(run, &data->runs.runs) {
		shown = GREATER(shown, GREATER(run->submit, run->start));
		if (run->ending == RUN_FINISHED)
			shown = GREATER(shown, run->end);
	}
	return shown;
}

/* Such a capture took plans for what had happened. */
static void distrust_reservations(struct reservation_set *set, int64_t limit, int64_t oldest,
				  int64_t shown)
{
	struct reservation_set kept = { 0 };

	VECTOR_EACH(row, &set->rows) {
		if (row->taken <= limit)
			continue;
		row->taken = oldest;
		row->is_active |= row->window.until > shown;
		row->window.until = LESSER(row->window.until, shown);
	}
	reservation_set_add_all(&kept, set, NULL, (struct window){ ALL_TIME.since, shown });
	reservation_set_release(set);
	*set = kept;
}

void wrong_clock_distrust(struct dataset *data, int64_t limit, int64_t oldest)
{
	SCOPED(buffer) capture = { 0 };
	int64_t shown;

	if (!has_later_capture(data, limit))
		return;
	shown = time_shown(data, limit);
	buffer_add_number(&capture, (uint64_t)oldest, 1);
	VECTOR_EACH(run, &data->runs.runs) {
		if (run_captured(&data->runs, run) <= limit)
			continue;
		run_set_label(&data->runs, run, FIELD_CAPTURED, buffer_span(&capture));
		run->end = (uint32_t)LESSER(run->end, shown);
	}
	VECTOR_EACH(word, &data->words) {
		if (word->forgotten < word->alive)
			word->forgotten = 0;
		if (word->alive > limit)
			word->alive = LESSER(word->alive, shown);
		if (word->forgotten > limit)
			word->forgotten = LESSER(word->forgotten, shown);
	}
	VECTOR_EACH(source, &data->sources) {
		if (source->taken <= limit)
			continue;
		source->taken = oldest;
		source->captured = LESSER(source->captured, GREATER(shown, source->window.since));
	}
	distrust_reservations(&data->reservations, limit, oldest, shown);
	VECTOR_EACH(snapshot, &data->capacity.snapshots) {
		if (snapshot->taken <= limit)
			continue;
		snapshot->taken = oldest;
		snapshot->seen_until = LESSER(snapshot->seen_until, GREATER(shown, oldest));
	}
}

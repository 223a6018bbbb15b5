#include "gpuacct/model/runaways.h"

#include <inttypes.h>

#include "gpuacct/base/duration.h"

/* Some schedulers write this in place of no limit. */
#define NO_LIMIT_S (365 * DAY_S)

static struct span key_of(const struct run_set *set, const struct run *run, struct buffer *key)
{
	buffer_printf(key, "%s/", run_label(set, run, FIELD_CLUSTER));
	job_id_format(set, run->job, key);
	buffer_printf(key, "/%" PRIu32, run->start);
	return buffer_span(key);
}

struct controller_word *runaways_word_for(struct dataset *data, const struct run *run)
{
	SCOPED(buffer) key = { 0 };

	return MAP_ADD(&data->words, key_of(&data->runs, run, &key), NULL);
}

const struct controller_word *runaways_word_of(const struct dataset *data, const struct run *run)
{
	SCOPED(buffer) key = { 0 };

	if (run->ending == RUN_FINISHED || run->is_overtaken || data->words.count == 0)
		return NULL;
	return MAP_FIND(&data->words, key_of(&data->runs, run, &key));
}

bool runaway_is_forgotten(const struct dataset *data, const struct run *run)
{
	const struct controller_word *word = runaways_word_of(data, run);

	return word && word->forgotten && word->forgotten >= word->alive;
}

static bool read_limit(const struct run_set *set, const struct run *run, int64_t *limit_s)
{
	return duration_parse(span_of(run_label(set, run, FIELD_TIMELIMIT)), limit_s);
}

/* The clock of a suspended job's limit stands still. */
static bool is_suspended(const struct run_set *set, const struct run *run)
{
	return strcmp(run_label(set, run, FIELD_STATE), "SUSPENDED") == 0;
}

bool runaway_is_overdue(const struct run_set *set, const struct run *run, int64_t now)
{
	int64_t limit_s;

	return run_is_unfinished(run) && read_limit(set, run, &limit_s) &&
	       LESSER(run->end, now) - run->start > limit_s + DAY_S && !is_suspended(set, run);
}

uint32_t runaway_end(const struct dataset *data, const struct run *run)
{
	const struct controller_word *word = runaways_word_of(data, run);
	int64_t end, limit_s;

	if (!runaway_is_forgotten(data, run))
		return run->end;
	end = word->alive;
	if (run->start && read_limit(&data->runs, run, &limit_s) && limit_s && limit_s < NO_LIMIT_S)
		end = is_suspended(&data->runs, run) ? GREATER(end, run->start + limit_s)
						     : run->start + limit_s + word->suspended_s;
	end = GREATER(end, run->start ? run->begin : run_ready(run));
	return (uint32_t)LESSER(end, run->end);
}

struct window runaway_time_cut(const struct dataset *data, const struct run *run)
{
	if (!runaway_is_forgotten(data, run))
		return (struct window){ run->end, run->end };
	return (struct window){ run->end, runaways_word_of(data, run)->forgotten };
}

void runaways_cut(struct dataset *data)
{
	for (size_t i = 0; data->words.count && i < data->runs.runs.count; i++) {
		struct run *run = &data->runs.runs.items[i];
		struct controller_word *word;

		if (!runaway_is_forgotten(data, run))
			continue;
		word = runaways_word_for(data, run);
		word->forgotten = GREATER(word->forgotten, run->end);
		run->end = runaway_end(data, run);
		run->begin = LESSER(run->begin, run->end);
	}
}

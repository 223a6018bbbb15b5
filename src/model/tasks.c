#include "gpuacct/model/tasks.h"

/* Slurm's limit for MaxArraySize. */
#define HIGHEST_TASK 4000000

/* What the records of one array have in common. */
struct array_key {
	uint32_t cluster, array, submit;
};

struct array_records {
	VECTOR(const struct run *) ranges;
	VECTOR(uint32_t) tasks; /* that have a record of their own */
};

/* Which tasks of the array at hand have been counted: those whose mark is its number. */
struct marks {
	uint32_t *of_task, array;
};

/* 3, 3-9 or 3-9:2. */
static bool take_stretch(struct span *rest, int64_t *first, int64_t *last, int64_t *step)
{
	*step = 1;
	if (!span_take_digits(rest, 1, 7, first))
		return false;
	*last = *first;
	if (span_skip(rest, "-") && !span_take_digits(rest, 1, 7, last))
		return false;
	if (span_skip(rest, ":") && !span_take_digits(rest, 1, 7, step))
		return false;
	return *first <= *last && *last <= HIGHEST_TASK && *step > 0;
}

/* A stretch counts only if a mark follows it, since a cut may fall within a number. */
static struct task_count count_range(struct span rest, const struct marks *marks)
{
	struct task_count count = { .is_cut = true };
	int64_t first, last, step;

	while (count.is_cut && take_stretch(&rest, &first, &last, &step)) {
		count.is_cut = !span_is(rest, "]") && !span_starts(rest, "%");
		if (count.is_cut && !span_skip(&rest, ","))
			break;
		if (!marks)
			count.tasks += (last - first) / step + 1;
		for (int64_t task = first; marks && task <= last; task += step) {
			count.tasks += marks->of_task[task] != marks->array;
			marks->of_task[task] = marks->array;
		}
	}
	count.tasks = GREATER(count.tasks, count.is_cut);
	return count;
}

/* What became of a task is told by the record that ended, or else by the one seen last. */
static int by_finality(const void *left, const void *right)
{
	const struct run *a = *(const struct run *const *)left,
			 *b = *(const struct run *const *)right;

	if (a->ending != b->ending)
		return COMPARE(a->ending, b->ending);
	return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->job, b->job);
}

static void count_array(const struct run_set *set, struct array_records *records,
			struct marks *marks, struct task_counts *counts)
{
	const bool is_alone = records->ranges.count + records->tasks.count == 1;

	if (!is_alone && !marks->of_task)
		marks->of_task = memory_zeroed(HIGHEST_TASK + 1, sizeof(uint32_t));
	marks->array++;
	for (size_t i = 0; !is_alone && i < records->tasks.count; i++)
		marks->of_task[records->tasks.items[i]] = marks->array;
	memory_sort(records->ranges.items, records->ranges.count, sizeof(const struct run *),
		    by_finality);
	VECTOR_EACH(run, &records->ranges) {
		size_t place = (size_t)(*run - set->runs.items);
		struct span range;
		uint32_t array;

		if (job_id_is_range(set, (*run)->job, &array, &range))
			*MAP_ADD(&counts->of_run, BYTES_OF(place), NULL) =
				count_range(range, is_alone ? NULL : marks);
	}
	free(records->ranges.items);
	free(records->tasks.items);
}

static struct array_key key_of(const struct run_set *set, const struct run *run, uint32_t array)
{
	return (struct array_key){ run_set_labels(set, run->labels)->of[FIELD_CLUSTER], array,
				   run->submit };
}

void task_counts_make(struct task_counts *counts, const struct run_set *set)
{
	struct marks marks = { 0 };
	MAP(struct array_records) arrays = { 0 };
	struct array_records *records;
	struct array_key key;
	uint32_t array, task;
	struct span range;

	VECTOR_EACH(run, &set->runs) {
		if (run->start || !job_id_is_range(set, run->job, &array, &range))
			continue;
		key = key_of(set, run, array);
		records = MAP_ADD(&arrays, BYTES_OF(key), NULL);
		*VECTOR_PUSH(&records->ranges) = run;
	}
	VECTOR_EACH(run, &set->runs) {
		if (!job_id_is_task(run->job, &array, &task) || task > HIGHEST_TASK)
			continue;
		key = key_of(set, run, array);
		records = MAP_FIND(&arrays, BYTES_OF(key));
		if (records)
			*VECTOR_PUSH(&records->tasks) = task;
	}
	VECTOR_EACH(each, &arrays)
		count_array(set, each, &marks, counts);
	MAP_RELEASE(&arrays);
	free(marks.of_task);
}

struct task_count task_count_of(const struct task_counts *counts, const struct run_set *set,
				const struct run *run)
{
	size_t place = (size_t)(run - set->runs.items);
	const struct task_count *count =
		run->start ? NULL : MAP_FIND(&counts->of_run, BYTES_OF(place));

	return count ? *count : (struct task_count){ .tasks = 1 };
}

void task_counts_release(struct task_counts *counts)
{
	MAP_RELEASE(&counts->of_run);
}

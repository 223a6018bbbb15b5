/*
 * Many files into one dataset. Our dumps may name the zone of the other files'
 * local times, so unless that is given, the others wait for a second round.
 *
 * From the top down: reader.c, sacct_file.c (a file), section.c (the rows under a
 * header), chunk.c (a thread's share), row_split.c (cells), row_parse.c (a run).
 * For JSON, json_section.c and json_job.c take the place of the last four.
 */
#include "gpuacct/sacct/reader.h"

#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/input/paths.h"
#include "sacct/sacct_file.h"

struct task {
	const struct listed_file *listed;
	struct sacct_file *file; /* while the file is open */
	bool is_done;
};

struct file_slot {
	struct task *task;
	struct run_set set;
	struct renumbering numbers;
	int result;
	struct error error;
};

struct file_reading {
	const struct read_options *options;
	const struct zone *zone;
	struct dataset *data;
	struct ambiguities ambiguities;
	size_t threads;
	struct task *tasks;
	size_t task_count;
	int64_t total_size;

	/* While small files are read side by side. */
	size_t next;
	struct file_slot *slots;
	int result;
	struct error *err;
};

static void close_task(struct task *task)
{
	if (task->file)
		sacct_file_release(task->file);
	free(task->file);
	task->file = NULL;
}

static int read_task(const struct file_reading *reading, struct task *task, size_t threads,
		     struct run_set *set, struct error *err)
{
	if (!task->file) {
		task->file = memory_zeroed(1, sizeof(*task->file));
		task->file->options = reading->options;
		if (input_open(&task->file->input, task->listed->path, err) < 0)
			return -1;
	}
	return sacct_file_read(task->file, reading->zone, threads, set, err);
}

/* The task's runs are in the dataset, `offset` places later than its file numbered them. */
static int finish_task(struct file_reading *reading, struct task *task, size_t offset,
		       struct error *err)
{
	struct sacct_file *file = task->file;

	ambiguities_move(&reading->ambiguities, &file->ambiguities, offset);
	if (sacct_file_hand_over(file, reading->data, err) < 0)
		return -1;
	task->is_done = !file->needs_zone;
	/* Thousands of files cannot all stay open, but these can be begun again. */
	if (task->is_done ||
	    (file->sections == 0 && task->listed->size >= 0 && reading->task_count > 1))
		close_task(task);
	return 0;
}

/* A file that is no more than one thread's share of the work is left to one thread. */
static bool is_shared_out(const struct file_reading *reading, const struct task *task)
{
	return reading->threads > 1 && reading->total_size > (int64_t)INPUT_BLOCK &&
	       task->listed->size >= 0 &&
	       task->listed->size * (int64_t)reading->threads <= reading->total_size;
}

static struct task *next_task(struct file_reading *reading)
{
	while (reading->next < reading->task_count && reading->tasks[reading->next].is_done)
		reading->next++;
	return reading->next < reading->task_count ? &reading->tasks[reading->next] : NULL;
}

static bool take_file(void *context, size_t slot)
{
	struct file_reading *reading = context;
	struct task *task = next_task(reading);

	if (!task || !is_shared_out(reading, task))
		return false;
	reading->slots[slot].task = task;
	reading->next++;
	return true;
}

static void work_on_file(void *context, size_t number)
{
	struct file_reading *reading = context;
	struct file_slot *slot = &reading->slots[number];

	slot->result = read_task(reading, slot->task, 1, &slot->set, &slot->error);
}

static bool commit_file(void *context, size_t number)
{
	struct file_reading *reading = context;
	struct file_slot *slot = &reading->slots[number];
	size_t offset = reading->data->runs.runs.count;

	if (reading->result == 0 && slot->result < 0) {
		*reading->err = slot->error;
		reading->result = -1;
	} else if (reading->result == 0) {
		run_set_move(&reading->data->runs, &slot->set, &slot->numbers);
		reading->result = finish_task(reading, slot->task, offset, reading->err);
	}
	run_set_release(&slot->set);
	renumbering_release(&slot->numbers);
	return reading->result == 0;
}

static int read_side_by_side(struct file_reading *reading, struct error *err)
{
	reading->slots = memory_zeroed(POOL_SLOTS(reading->threads), sizeof(*reading->slots));
	reading->err = err;
	ordered_pool_run(&(struct ordered_pool){ reading, take_file, work_on_file, commit_file },
			 reading->threads);
	free(reading->slots);
	return reading->result;
}

static int read_round(struct file_reading *reading, struct error *err)
{
	struct task *task;

	for (reading->next = 0; (task = next_task(reading));) {
		if (is_shared_out(reading, task)) {
			if (read_side_by_side(reading, err) < 0)
				return -1;
			continue;
		}
		if (read_task(reading, task, reading->threads, &reading->data->runs, err) < 0 ||
		    finish_task(reading, task, 0, err) < 0)
			return -1;
		reading->next++;
	}
	return 0;
}

static int read_both_rounds(struct file_reading *reading, struct error *err)
{
	const struct zone *shared = &reading->data->defaults.zone;
	SCOPED(zone) zone = { 0 };
	int result = read_round(reading, err);

	reading->next = 0;
	if (result < 0 || !next_task(reading))
		return result;
	result = zone_load(&zone, *shared->name ? shared->name : NULL, reading->options->now, err);
	if (result == 0 && *shared->name)
		zone_take_past(&zone, shared);
	reading->zone = &zone;
	if (result == 0)
		result = read_round(reading, err);
	reading->zone = NULL;
	return result;
}

static int read_files(const struct file_list *list, const struct read_options *options,
		      struct dataset *data, struct error *err)
{
	struct file_reading reading = {
		.options = options,
		.zone = options->zone,
		.data = data,
		.threads = options->is_on_a_thread ? 1 : ordered_pool_threads(),
		.tasks = memory_zeroed(list->files.count, sizeof(struct task)),
	};
	int result;

	VECTOR_EACH(file, &list->files) {
		reading.tasks[reading.task_count++].listed = file;
		reading.total_size += GREATER(file->size, 0);
	}
	result = read_both_rounds(&reading, err);
	if (result == 0)
		ambiguities_settle(&reading.ambiguities, &data->runs);
	for (size_t i = 0; i < reading.task_count; i++)
		close_task(&reading.tasks[i]);
	free(reading.tasks);
	free(reading.ambiguities.list.items);
	return result;
}

int read_paths(const char *const *paths, size_t count, const struct read_options *options,
	       struct dataset *data, struct error *err)
{
	SCOPED(file_list) list = { 0 };

	for (size_t i = 0; i < count; i++)
		if (file_list_add(&list, paths[i], err) < 0)
			return -1;
	return read_files(&list, options, data, err);
}

int read_sacct(struct child *sacct, const struct read_options *options, struct source *source,
	       struct dataset *data, struct error *err)
{
	SCOPED(sacct_file) file = { .options = options,
				    .captured = GREATER(source->captured, 1),
				    .taken = source->taken };
	SCOPED(zone) own = { 0 };
	int result = options->zone ? 0 : zone_load(&own, NULL, source->captured, err);

	/* One thread keeps well ahead of sacct. */
	input_from_child(&file.input, sacct);
	if (result == 0)
		result = sacct_file_read(&file, options->zone ? options->zone : &own, 1,
					 &data->runs, err);
	source->has_jobs |= file.foreign.has_jobs;
	source->tracks_gpus |= file.foreign.tracks_gpus;

	warnings_merge(&source->warnings, &file.foreign.warnings);
	return result;
}

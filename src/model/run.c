#include "gpuacct/model/run.h"

#include <inttypes.h>

/* A packed id is its form, then the array or component index, then the job's number. */
enum job_form {
	JOB_PLAIN,
	JOB_ARRAY_TASK,
	JOB_COMPONENT,
	JOB_TEXT
};

enum {
	FORM_SHIFT = 62,
	INDEX_SHIFT = 32,
	DETAILS_BITS = 29
};

uint32_t run_set_add_labels(struct run_set *set, const struct span texts[LABEL_COUNT])
{
	struct labels labels = { 0 };

	for (size_t i = 0; i < LABEL_COUNT; i++)
		labels.of[i] = intern_add(&set->values[i], texts[i]);
	return intern_add(&set->labels, BYTES_OF(labels));
}

/* A new allocation gets the shares that are added next. */
static uint32_t number_allocation(struct run_set *set, struct span text, struct allocation pattern,
				  bool *is_new)
{
	struct allocation *allocation;

	*is_new = false;
	if (text.len == 0)
		return 0;
	allocation = MAP_ADD(&set->allocations, text, is_new);
	pattern.first_share = (uint32_t)set->shares.count;
	if (*is_new)
		*allocation = pattern;
	return (uint32_t)(allocation - set->allocations.items) + 1;
}

int run_set_add_allocation(struct run_set *set, struct span text, const struct holding *holding,
			   uint32_t *allocation, struct error *err)
{
	int64_t gpus = holding_total(holding, RESOURCE_GPU);
	struct allocation pattern = { (uint32_t)gpus, .share_count = (uint32_t)holding->count };
	bool is_new;

	if (gpus > MOST_GPUS_IN_A_JOB)
		return error_set(err, "%" PRId64 " GPUs in one job is over the limit of a million",
				 gpus);
	if (holding_total(holding, RESOURCE_SHARD) + holding_total(holding, RESOURCE_MPS) >
	    INT64_C(100) * MOST_GPUS_IN_A_JOB)
		return error_set(err, "over 100 million shards or MPS shares in one job, which is "
				      "the limit");

	pattern.has_zero_gpus = holding->count == 0 && span_contains(text, "gres/gpu=0");
	pattern.share_count += pattern.has_zero_gpus;
	*allocation = number_allocation(set, text, pattern, &is_new);
	if (is_new && pattern.has_zero_gpus)
		*VECTOR_PUSH(&set->shares) = (struct share){ 0 };
	for (size_t i = 0; is_new && i < holding->count; i++) {
		struct share *share = VECTOR_PUSH(&set->shares);

		share->type = intern_add(&set->gpu_types, holding->shares[i].type);
		for (size_t resource = 0; resource < RESOURCE_COUNT; resource++)
			share->count[resource] = (uint32_t)holding->shares[i].count[resource];
	}
	return 0;
}

uint32_t run_set_add_request(struct run_set *set, struct span text, const struct holding *holding)
{
	struct error unused;
	uint32_t request;
	bool is_new;

	if (run_set_add_allocation(set, text, holding, &request, &unused) == 0)
		return request;
	return number_allocation(set, text, (struct allocation){ .is_over_limit = true }, &is_new);
}

struct run_details *run_set_details(struct run_set *set, struct run *run)
{
	if (!run->details) {
		*VECTOR_PUSH(&set->details) = (struct run_details){ 0 };
		if (set->details.count >> DETAILS_BITS)
			memory_exhausted();
		run->details = set->details.count & (BIT(DETAILS_BITS) - 1);
	}
	return &set->details.items[run->details - 1];
}

void run_set_detail(struct run_set *set, struct run *run, enum field field, struct span text)
{
	int64_t raw_job;

	if (text.len == 0)
		return;
	if (field == FIELD_NAME)
		run_set_details(set, run)->name = intern_add(&set->names, text);
	else if (field == FIELD_NODES && run->start)
		run_set_details(set, run)->nodes = intern_add(&set->names, span_trim(text));
	else if (field == FIELD_RAW_JOB && !job_id_is_plain(run->job) &&
		 span_to_number(span_trim(text), &raw_job) && raw_job <= UINT32_MAX)
		run_set_details(set, run)->raw_job = (uint32_t)raw_job;
}

uint32_t run_raw_job(const struct run_set *set, const struct run *run)
{
	uint32_t raw_job = run_details(set, run).raw_job;

	return raw_job || !job_id_is_plain(run->job) ? raw_job : (uint32_t)run->job;
}

static uint32_t copy_labels(struct run_set *set, const struct run_set *from, uint32_t labels)
{
	struct span texts[LABEL_COUNT];

	for (size_t i = 0; i < LABEL_COUNT; i++)
		texts[i] = intern_span(&from->values[i], run_set_labels(from, labels)->of[i]);
	return run_set_add_labels(set, texts);
}

static uint32_t copy_allocation(struct run_set *set, const struct run_set *from, uint32_t id)
{
	struct allocation allocation = from->allocations.items[id - 1];
	bool is_new;
	uint32_t copy = number_allocation(set, intern_span(&from->allocations.keys, id), allocation,
					  &is_new);

	for (uint32_t i = 0; is_new && i < allocation.share_count; i++) {
		struct share share = from->shares.items[allocation.first_share + i];

		share.type = intern_add(&set->gpu_types, intern_span(&from->gpu_types, share.type));
		*VECTOR_PUSH(&set->shares) = share;
	}
	return copy;
}

/* Take in what `from` has numbered since the last move. */
static void renumber(struct run_set *set, const struct run_set *from, struct renumbering *numbers)
{
	for (uint32_t id = (uint32_t)numbers->labels.count; id <= from->labels.count; id++)
		*VECTOR_PUSH(&numbers->labels) = id ? copy_labels(set, from, id) : 0;
	for (uint32_t id = (uint32_t)numbers->allocations.count; id <= from->allocations.count;
	     id++)
		*VECTOR_PUSH(&numbers->allocations) = id ? copy_allocation(set, from, id) : 0;
	for (uint32_t id = (uint32_t)numbers->names.count; id <= from->names.count; id++)
		*VECTOR_PUSH(&numbers->names) =
			intern_add(&set->names, intern_span(&from->names, id));
}

void run_set_move(struct run_set *set, struct run_set *from, struct renumbering *numbers)
{
	struct run *moved;

	renumber(set, from, numbers);
	reading_set_move(&set->readings, &from->readings);
	set->has_waiting_jobs |= from->has_waiting_jobs;
	set->runs.items = memory_grow(set->runs.items, &set->runs.room,
				      set->runs.count + from->runs.count, sizeof(*moved));
	moved = set->runs.items + set->runs.count;
	VECTOR_EACH(run, &from->runs) {
		*moved = *run;
		moved->labels = numbers->labels.items[run->labels];
		moved->allocation = numbers->allocations.items[run->allocation];
		if (run->details) {
			struct run_details details = run_details(from, run);

			moved->details = 0;
			*run_set_details(set, moved) =
				(struct run_details){ numbers->names.items[details.name],
						      numbers->names.items[details.nodes],
						      details.raw_job };
		}
		if (run->job >> FORM_SHIFT == JOB_TEXT)
			moved->job = (uint64_t)JOB_TEXT << FORM_SHIFT |
				     numbers->names.items[(uint32_t)run->job];
		moved++;
	}
	set->runs.count += from->runs.count;
	from->runs.count = from->details.count = 0;
}

struct run *run_set_copy(struct run_set *set, const struct run_set *from, const struct run *run)
{
	const struct run_details details = run_details(from, run);
	struct run *copy = VECTOR_PUSH(&set->runs);

	*copy = *run;
	copy->labels = copy_labels(set, from, run->labels);
	copy->allocation = run->allocation ? copy_allocation(set, from, run->allocation) : 0;
	copy->details = 0;
	if (run->details)
		*run_set_details(set, copy) = (struct run_details){
			intern_add(&set->names, intern_span(&from->names, details.name)),
			intern_add(&set->names, intern_span(&from->names, details.nodes)),
			details.raw_job
		};
	if (job_id_name(run->job))
		copy->job = job_id_add(set, intern_span(&from->names, job_id_name(run->job)));
	set->has_waiting_jobs |= !run->start;
	return copy;
}

void run_set_label(struct run_set *set, struct run *run, enum field label, struct span text)
{
	struct labels labels = *run_set_labels(set, run->labels);

	labels.of[label] = intern_add(&set->values[label], text);
	run->labels = intern_add(&set->labels, BYTES_OF(labels));
}

void renumbering_release(struct renumbering *numbers)
{
	free(numbers->labels.items);
	free(numbers->allocations.items);
	free(numbers->names.items);
	*numbers = (struct renumbering){ 0 };
}

uint32_t run_set_next_cluster(const struct run_set *set, uint32_t after)
{
	const struct intern *clusters = &set->values[FIELD_CLUSTER];

	for (uint32_t id = after + 1; id <= clusters->count; id++)
		if (!intern_find(&set->metered_hosts, intern_span(clusters, id)))
			return id;
	return 0;
}

void run_set_release(struct run_set *set)
{
	for (size_t i = 0; i < LABEL_COUNT; i++)
		intern_release(&set->values[i]);
	intern_release(&set->labels);
	intern_release(&set->names);
	intern_release(&set->gpu_types);
	intern_release(&set->metered_hosts);
	reading_set_release(&set->readings);

	free(set->runs.items);
	MAP_RELEASE(&set->allocations);
	free(set->shares.items);
	free(set->details.items);
	*set = (struct run_set){ 0 };
}

/* As span_take_digits(), but inline: this runs for every row. */
static inline const char *take_number(const char *at, const char *end, uint64_t *number)
{
	for (*number = 0; at < end && is_digit(*at); at++)
		*number = *number * 10 + (uint64_t)(*at - '0');
	return at;
}

bool job_id_pack(struct span text, uint64_t *job)
{
	const char *end = text.ptr + text.len;
	enum job_form form = JOB_PLAIN;
	uint64_t number, index = 0;
	const char *mark = take_number(text.ptr, end, &number);

	if (mark - text.ptr > 10 || number == 0 || number > UINT32_MAX)
		return false;
	if (mark < end) {
		if ((*mark != '_' && *mark != '+') || end - mark < 2 || end - mark > 10 ||
		    take_number(mark + 1, end, &index) < end)
			return false;
		form = *mark == '_' ? JOB_ARRAY_TASK : JOB_COMPONENT;
	}
	*job = (uint64_t)form << FORM_SHIFT | index << INDEX_SHIFT | number;
	return true;
}

uint64_t job_id_add(struct run_set *set, struct span text)
{
	uint64_t job = 0;

	if (text.len && !job_id_pack(text, &job))
		job = (uint64_t)JOB_TEXT << FORM_SHIFT | intern_add(&set->names, text);
	return job;
}

bool job_id_is_plain(uint64_t job)
{
	return job >> FORM_SHIFT == JOB_PLAIN;
}

uint32_t job_id_name(uint64_t job)
{
	return job >> FORM_SHIFT == JOB_TEXT ? (uint32_t)job : 0;
}

bool job_id_is_task(uint64_t job, uint32_t *array, uint32_t *task)
{
	*array = (uint32_t)job;
	*task = (uint32_t)((job & ~(UINT64_MAX << FORM_SHIFT)) >> INDEX_SHIFT);
	return job >> FORM_SHIFT == JOB_ARRAY_TASK;
}

bool job_id_is_range(const struct run_set *set, uint64_t job, uint32_t *array, struct span *range)
{
	int64_t number;

	if (job >> FORM_SHIFT != JOB_TEXT)
		return false;
	*range = intern_span(&set->names, (uint32_t)job);
	if (!span_take_digits(range, 1, 10, &number) || !span_skip(range, "_["))
		return false;
	*array = (uint32_t)number;
	return true;
}

void job_id_format(const struct run_set *set, uint64_t job, struct buffer *out)
{
	enum job_form form = (enum job_form)(job >> FORM_SHIFT);
	uint32_t number = (uint32_t)job;
	uint32_t index = (uint32_t)((job & ~(UINT64_MAX << FORM_SHIFT)) >> INDEX_SHIFT);

	if (form == JOB_TEXT)
		buffer_add(out, intern_span(&set->names, number));
	else if (job)
		buffer_add_number(out, number, 1);
	if (form == JOB_ARRAY_TASK || form == JOB_COMPONENT) {
		buffer_add_byte(out, form == JOB_ARRAY_TASK ? '_' : '+');
		buffer_add_number(out, index, 1);
	}
}

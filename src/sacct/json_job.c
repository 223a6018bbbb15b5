#include "sacct/json_job.h"

#include <inttypes.h>
#include <math.h>

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/duration.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/model/reservations.h"
#include "sacct/task_range.h"

/* Slurm's NO_VAL and INFINITE. */
#define UNSET (UINT32_MAX - 1)
#define UNLIMITED UINT32_MAX

#define LARGEST_EXACT 9e15 /* of the whole numbers that a real holds */

/* Add a member as sacct prints it. False if it has no shape that Slurm gives it. */
typedef bool speller(const json_t *job, const json_t *member, struct buffer *out);

/* A number, null, or {set, infinite, number}. What has no value is UNSET or UNLIMITED. */
static bool read_number(const json_t *value, int64_t *number)
{
	double real;

	*number = json_is_true(json_at(value, "infinite")) || span_is(json_span(value), "Infinity")
			  ? UNLIMITED
			  : UNSET;
	if (*number == UNLIMITED || !value || json_is_null(value) ||
	    json_is_false(json_at(value, "set")))
		return true;
	if (json_is_object(value))
		value = json_at(value, "number");
	real = json_number_value(value);
	if (!json_is_number(value) || real != floor(real))
		return false;
	/* The 64-bit forms of the two are negative, or huge once a tool took them as unsigned. */
	if (real == -1 || real == -2 || real >= 0x1p64)
		return true;
	if (real < 0 || real > LARGEST_EXACT)
		return false;
	*number = (int64_t)real;
	return true;
}

static bool is_set(int64_t number)
{
	return number != UNSET && number != UNLIMITED;
}

/* A count has 64 bits and no sign, but Slurm writes it as signed. UINT64_MAX if it has no value. */
static bool read_count(const json_t *value, uint64_t *count)
{
	double real = json_number_value(value);
	int64_t number;

	if (real == floor(real) && real >= -0x1p63 && real < 0x1p64 && (real < -2 || real >= 0) &&
	    json_is_number(value))
		*count = real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
	else if (read_number(value, &number))
		*count = is_set(number) ? (uint64_t)number : UINT64_MAX;
	else
		return false;
	return true;
}

static bool spell_text(const json_t *job, const json_t *text, struct buffer *out)
{
	(void)job;
	buffer_add(out, json_span(text));
	return json_is_string(text) || json_is_null(text);
}

static bool spell_number(const json_t *job, const json_t *value, struct buffer *out)
{
	int64_t number;

	(void)job;
	if (!read_number(value, &number))
		return false;
	buffer_printf(out, "%" PRId64, number);
	return true;
}

/* Up to 22.05, the name is written as a number, which tells nothing. */
static bool spell_reservation(const json_t *job, const json_t *name, struct buffer *out)
{
	return json_is_number(name) || spell_text(job, name, out);
}

static bool spell_reservation_id(const json_t *job, const json_t *id, struct buffer *out)
{
	int64_t number;

	(void)job;
	if (!read_number(id, &number))
		return false;
	reservation_id_format(is_set(number) ? number : 0, out);
	return true;
}

/* No comment fails a report. */
static bool spell_comment(const json_t *job, const json_t *comment, struct buffer *out)
{
	spell_text(job, comment, out);
	return true;
}

/* The job's own is null or empty where the host did not know the uid. */
static bool spell_user(const json_t *job, const json_t *user, struct buffer *out)
{
	if (json_span(user).len == 0)
		buffer_add(out, json_span(json_at(job, "association.user")));
	return spell_text(job, user, out);
}

static bool spell_id(const json_t *job, const json_t *raw_id, struct buffer *out)
{
	struct span tasks = json_span(json_at(job, "array.task"));
	int64_t id, array, task, throttle, leader, offset;

	if (!read_number(raw_id, &id) || id >= UNSET ||
	    !read_number(json_at(job, "array.job_id"), &array) ||
	    !read_number(json_at(job, "array.task_id"), &task) ||
	    !read_number(json_at(job, "array.limits.max.running.tasks"), &throttle) ||
	    !read_number(json_at(job, "het.job_id"), &leader) ||
	    !read_number(json_at(job, "het.job_offset"), &offset))
		return false;
	if (array && is_set(array) && tasks.len) {
		buffer_printf(out, "%" PRId64 "_[", array);
		task_range_format(tasks, is_set(throttle) ? throttle : 0, out);
		buffer_add_byte(out, ']');
	} else if (array && is_set(array) && is_set(task)) {
		buffer_printf(out, "%" PRId64 "_%" PRId64, array, task);
	} else if (leader && is_set(leader) && is_set(offset)) {
		buffer_printf(out, "%" PRId64 "+%" PRId64, leader, offset);
	} else {
		buffer_printf(out, "%" PRId64, id);
	}
	return true;
}

/* A list has the base state and then its flags. sacct prints the first of these that is set. */
static bool spell_state(const json_t *job, const json_t *state, struct buffer *out)
{
	static const char *const flags[] = { "COMPLETING",  "STAGE_OUT",    "CONFIGURING",
					     "EXPEDITING",  "RESIZING",	    "REQUEUED",
					     "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT",
					     "STOPPED",	    "REVOKED",	    "RESV_DEL_HOLD",
					     "SIGNALING" };

	if (!json_is_array(state))
		return spell_text(job, state, out);
	for (size_t flag = 0; flag < ARRAY_LEN(flags); flag++)
		for (size_t i = 0; i < json_array_size(state); i++)
			if (span_is(json_span(json_array_get(state, i)), flags[flag]))
				return spell_text(job, json_array_get(state, i), out);
	return json_array_size(state) == 0 || spell_text(job, json_array_get(state, 0), out);
}

/* Up to 22.05, null stands for both kinds of no limit, and so tells neither. */
static bool spell_limit(const json_t *job, const json_t *limit, struct buffer *out)
{
	int64_t minutes;

	(void)job;
	if (!read_number(limit, &minutes) || minutes > UNLIMITED)
		return false;
	if (minutes && is_set(minutes))
		duration_format(minutes * MINUTE_S, out);
	else if (minutes && !json_is_null(limit))
		buffer_add_string(out, minutes == UNSET ? "Partition_Limit" : "UNLIMITED");
	return true;
}

/* sacct takes the next unit as long as that leaves a whole or a half. */
static void add_megabytes(uint64_t count, struct buffer *out)
{
	const char *unit = "MGTP";
	double amount = (double)count;

	for (; unit[1] && amount >= 1024 && fmod(floor(amount), 512) == 0; unit++)
		amount /= 1024;
	buffer_printf(out, "%.0f%s%c", floor(amount), amount == floor(amount) ? "" : ".50", *unit);
}

static bool spell_tres_entry(const json_t *entry, struct buffer *out)
{
	struct span type = json_span(json_at(entry, "type"));
	const json_t *name = json_at(entry, "name"), *amount = json_at(entry, "count");
	uint64_t count;

	if (type.len == 0 || !amount || !read_count(amount, &count) ||
	    (span_is(type, "gres") && json_span(name).len == 0))
		return false;
	if (count == UINT64_MAX)
		return true;
	buffer_add(out, type);
	if (json_span(name).len)
		buffer_printf(out, "/%s", json_string_value(name));
	if (strpbrk(buffer_string(out), ",="))
		return false;
	buffer_add_byte(out, '=');
	if (count &&
	    (span_is(type, "mem") || span_is(type, "bb") || span_is(json_span(name), "gpumem")))
		add_megabytes(count, out);
	else
		buffer_printf(out, "%" PRIu64, count);
	return true;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(buffer_string(a), buffer_string(b));
}

static bool spell_tres(const json_t *job, const json_t *list, struct buffer *out)
{
	size_t count = json_array_size(list);
	OWNED struct buffer *entries = memory_zeroed(count + 1, sizeof(*entries));
	bool is_valid = json_is_array(list) || json_is_null(list);

	(void)job;
	for (size_t i = 0; i < count && is_valid; i++)
		is_valid = spell_tres_entry(json_array_get(list, i), &entries[i]);
	memory_sort(entries, count, sizeof(*entries), by_text);
	for (size_t i = 0; i < count; i++) {
		if (entries[i].len)
			buffer_join(out, ",", entries[i].data);
		buffer_release(&entries[i]);
	}
	return is_valid;
}

static const struct job_member {
	const char *path;
	speller *spell; /* NULL for seconds */
	enum field field;
	bool is_required;
} members[] = {
	{ "job_id", spell_id, FIELD_JOB, true },
	{ "user", spell_user, FIELD_USER, false },
	{ "cluster", spell_text, FIELD_CLUSTER, false },
	{ "account", spell_text, FIELD_ACCOUNT, false },
	{ "partition", spell_text, FIELD_PARTITION, false },
	{ "qos", spell_text, FIELD_QOS, false },
	{ "name", spell_text, FIELD_NAME, false },
	{ "job_id", spell_number, FIELD_RAW_JOB, true },
	{ "nodes", spell_text, FIELD_NODES, false },
	{ "reservation.name", spell_reservation, FIELD_RESERVATION, false },
	{ "reservation.id", spell_reservation_id, FIELD_RESERVATION_ID, false },
	{ "wckey.wckey", spell_text, FIELD_WCKEY, false },
	{ "comment.administrator", spell_comment, FIELD_ADMIN_COMMENT, false },
	{ "tres.requested", spell_tres, FIELD_REQUEST, false },
	{ "state.current", spell_state, FIELD_STATE, false },
	{ "time.limit", spell_limit, FIELD_TIMELIMIT, false },
	{ "time.submission", NULL, FIELD_SUBMIT, false },
	{ "time.eligible", NULL, FIELD_ELIGIBLE, false },
	{ "time.start", NULL, FIELD_START, true },
	{ "time.end", NULL, FIELD_END, true },
	{ "time.elapsed", NULL, FIELD_ELAPSED, false },
	{ "time.suspended", NULL, FIELD_SUSPENDED, false },
	{ "tres.allocated", spell_tres, FIELD_TRES, true },
};

bool json_job_wants(struct span key)
{
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		struct span path = span_of(members[i].path), first;

		if (span_split(&path, '.', &first) && span_equal(key, first))
			return true;
	}
	/* Some cells are made from these keys, besides their own. */
	return span_is(key, "array") || span_is(key, "het") || span_is(key, "association");
}

static bool read_seconds(enum field field, const json_t *value, int64_t *seconds)
{
	/* As in text, a job that may not begin before 2106 is as good as held. */
	if (field == FIELD_ELIGIBLE && json_number_value(value) > UNLIMITED)
		return true;
	if (!read_number(value, seconds) || *seconds > UNLIMITED)
		return false;
	if (!is_set(*seconds))
		*seconds = NO_NUMBER;
	return true;
}

int json_job_read(struct json_job *job, const json_t *object, struct error *err)
{
	job->fields = 0;
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		buffer_reset(&job->texts[field]);
		job->seconds[field] = NO_NUMBER;
	}
	for (const struct job_member *member = members; member < members + ARRAY_LEN(members);
	     member++) {
		const json_t *value = json_at(object, member->path);

		if (!value && member->is_required)
			return error_set(err, "it has no %s, which sacct --json always gives",
					 member->path);
		if (!value)
			continue;
		job->fields |= BIT(member->field);
		if (member->spell && !member->spell(object, value, &job->texts[member->field]))
			return error_set(err, "%s is not as sacct writes it", member->path);
		if (!member->spell &&
		    !read_seconds(member->field, value, &job->seconds[member->field]))
			return error_set(err, "%s is not a whole number of seconds below 2^32",
					 member->path);
	}
	return 0;
}

void json_job_release(struct json_job *job)
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		buffer_release(&job->texts[field]);
}

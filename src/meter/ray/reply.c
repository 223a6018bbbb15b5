#include "meter/ray/reply.h"

#include <jansson.h>
#include <math.h>

enum {
	DEEPEST_REPLY = 64,
	/*
	 * Ray's longest list has a fifth of this many values. A parsed value takes up to 120 bytes.
	 */
	MOST_VALUES = 2000000,
};

/* Our memory is CMD's too, so a reply that would take gigabytes is refused unparsed. */
static int check_size(struct span text, struct error *err)
{
	int64_t depth = 0, values = 0;
	bool in_string = false;

	for (size_t i = 0; i < text.len && depth <= DEEPEST_REPLY; i++) {
		char byte = text.ptr[i];
		bool opens = byte == '[' || byte == '{';

		if (in_string && byte == '\\') {
			i++;
		} else if (byte == '"') {
			in_string = !in_string;
		} else if (!in_string) {
			depth += opens - (byte == ']' || byte == '}');
			values += opens || byte == ',';
		}
	}
	if (depth > DEEPEST_REPLY)
		return error_set(err, "the reply is nested over %d deep, which is the limit",
				 DEEPEST_REPLY);
	if (values > MOST_VALUES)
		return error_set(err, "the reply has over %d values, which is the limit",
				 MOST_VALUES);
	return 0;
}

/* NULL on failure. Every number in it is a real. */
static json_t *load(struct span reply, struct error *err)
{
	json_t *root;

	if (check_size(reply, err) < 0)
		return NULL;
	root = json_loadb(reply.ptr, reply.len, JSON_DECODE_INT_AS_REAL, NULL);
	if (!root)
		error_set(err, "the reply is not JSON; check that this is Ray's dashboard");
	return root;
}

static int not_rays(const char *what, struct error *err)
{
	return error_set(err,
			 "the reply lacks %s; check that this is the dashboard of Ray 2 or later",
			 what);
}

/* The "data" of a reply that reports success, else NULL. jansson's getters all accept NULL. */
static json_t *data_of(const json_t *root)
{
	return json_is_true(json_object_get(root, "result")) ? json_object_get(root, "data") : NULL;
}

static double number_of(const json_t *value)
{
	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The sign of a model is a resource such as "accelerator_type:A100". Several tell nothing. */
static struct span model_of(json_t *resources)
{
	struct span model = span_of("");
	size_t count = 0;

	for (void *at = json_object_iter(resources); at;
	     at = json_object_iter_next(resources, at)) {
		struct span key = span_of(json_object_iter_key(at));

		if (span_skip(&key, "accelerator_type:"))
			model = count++ ? span_of("") : key;
	}
	return model;
}

static int add_node(struct ray_nodes *nodes, const json_t *row, struct error *err)
{
	const char *state = json_string_value(json_object_get(row, "state"));
	json_t *resources = json_object_get(row, "resources_total");
	const json_t *count = json_object_get(resources, "GPU");
	double gpus = count ? number_of(count) : 0;
	char type[GPU_TYPE_SIZE];

	if (!state)
		return not_rays("a node's state", err);
	/* A dead node stays in the list, with its GPUs. */
	if (strcmp(state, "ALIVE") != 0)
		return 0;
	if (!json_is_object(resources) || !(gpus >= 0) || gpus != floor(gpus))
		return not_rays("a node's whole number of GPUs", err);
	if (gpus + (double)holding_total(&nodes->gpus, RESOURCE_GPU) > MOST_GPUS_IN_A_JOB)
		return error_set(err, "the reply shows over a million GPUs, which is the limit");

	nodes->count++;
	gpu_type_of(model_of(resources), type);
	return holding_add(&nodes->gpus,
			   intern_span(&nodes->types, intern_add_string(&nodes->types, type)),
			   RESOURCE_GPU, (int64_t)gpus, err);
}

/* Ray has no paging, and cuts a list without a word: only its counts tell. */
static int check_whole(const json_t *list, size_t rows, struct error *err)
{
	const json_t *matched = json_object_get(list, "num_filtered");
	const json_t *total = json_object_get(list, "total");
	double wanted = number_of(matched ? matched : total);

	if (isnan(wanted))
		return not_rays("the number of nodes", err);
	if ((double)rows < wanted ||
	    number_of(json_object_get(list, "num_after_truncation")) < number_of(total))
		return error_set(err, "the list of nodes was cut short; raise Ray's "
				      "RAY_MAX_LIMIT_FROM_DATA_SOURCE, if it has been lowered");
	if (json_string_length(json_object_get(list, "partial_failure_warning")))
		return error_set(err, "Ray could list only some of its nodes; see dashboard.log");
	return 0;
}

static int by_type(const void *left, const void *right)
{
	const struct holding_share *a = left, *b = right;

	return strcmp(a->type.len ? a->type.ptr : "", b->type.len ? b->type.ptr : "");
}

int ray_nodes_parse(struct span reply, struct ray_nodes *nodes, struct error *err)
{
	json_t *root = load(reply, err);
	const json_t *list = json_object_get(data_of(root), "result");
	const json_t *rows = json_object_get(list, "result");
	int result;

	ray_nodes_release(nodes);
	if (!root)
		return -1;
	result = json_is_array(rows) ? check_whole(list, json_array_size(rows), err)
				     : not_rays("a list of nodes", err);
	for (size_t i = 0; result == 0 && i < json_array_size(rows); i++)
		result = add_node(nodes, json_array_get(rows, i), err);
	memory_sort(nodes->gpus.shares, nodes->gpus.count, sizeof(*nodes->gpus.shares), by_type);
	json_decref(root);
	return result;
}

void ray_nodes_release(struct ray_nodes *nodes)
{
	intern_release(&nodes->types);
	nodes->count = 0;
	nodes->gpus.count = 0;
}

/* Take a number, and then `after`, off the front of *rest, whose text goes on to a NUL. */
static bool take_amount(struct span *rest, const char *after, double *amount)
{
	const char *limit = rest->ptr + rest->len;
	char *end;

	/* Python's sums of fractions can come to -2.2e-16. */
	if (rest->len == 0 || !(is_digit(*rest->ptr) || *rest->ptr == '-'))
		return false;
	*amount = strtod(rest->ptr, &end);
	*rest = span_between(end, limit);
	return span_skip(rest, after);
}

/*
 * "1.5/6.0 GPU", or "1.0/6.0 GPU (1.0 used of 4.0 reserved in placement groups)".
 * There the first figure leaves out what the groups hold idle, which nobody
 * else can have, and which the structured form includes.
 */
static double reserved_in_line(struct span line)
{
	double used, total, group_used, group_total;

	if (!take_amount(&line, "/", &used) || !take_amount(&line, " GPU", &total))
		return NAN;
	if (line.len == 0)
		return used;
	if (span_skip(&line, " (") && take_amount(&line, " used of ", &group_used) &&
	    take_amount(&line, " reserved", &group_total))
		return used - group_used + group_total;
	return NAN;
}

static double reserved_in_text(struct span text)
{
	double reserved = NAN;
	struct span line;

	while (isnan(reserved) && span_split(&text, '\n', &line))
		reserved = reserved_in_line(span_trim(line));
	return reserved;
}

static double reserved_in_object(const json_t *status)
{
	const json_t *usage =
		json_object_get(json_object_get(status, "loadMetricsReport"), "usage");

	return number_of(json_array_get(json_object_get(usage, "GPU"), 0));
}

int ray_usage_parse(struct span reply, struct ray_usage *usage, struct error *err)
{
	json_t *root = load(reply, err);
	const json_t *status = json_object_get(data_of(root), "clusterStatus");
	const char *text = json_string_value(status);
	double reserved = text ? reserved_in_text(span_of(text)) : reserved_in_object(status);
	int result = status ? 0 : -1;

	usage->reserved = reserved > -1e-6 && reserved <= MOST_GPUS_IN_A_JOB ? fabs(reserved) : NAN;
	usage->stamp = number_of(json_object_get(status, "time"));
	if (root && !status)
		not_rays("the cluster's status", err);
	json_decref(root);
	return result;
}

void ray_reply_add_message(struct span reply, struct buffer *out)
{
	struct error unused;
	json_t *root = load(reply, &unused);
	const char *message = json_string_value(json_object_get(root, "msg"));
	struct span rest = span_trim(message ? span_of(message) : reply), line;

	/* Other JSON might spell the token with escapes, and markup helps nobody. */
	if ((message || !root) && !span_starts(rest, "<") && span_split(&rest, '\n', &line))
		buffer_add(out, span_trim(line));
	json_decref(root);
}

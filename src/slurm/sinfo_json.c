/*
 * `nodes` has an item for each node: from scontrol, and from sinfo up to 22.05.
 * `sinfo` has one for each group of nodes in a partition.
 */
#include "slurm/sinfo_json.h"

#include <inttypes.h>

#include "gpuacct/input/cells.h"
#include "gpuacct/input/json_reply.h"
#include "gpuacct/slurm/resources.h"
#include "gpuacct/slurm/sinfo.h"

struct partition_sum {
	uint32_t name;
	int64_t gpus;	     /* in its groups */
	int64_t stated_gpus; /* by Slurm; 0 if it does not track GPUs */
	bool has_group;	     /* of more than one node that is capacity */
};

struct node_reader {
	struct sinfo_tally *tally;
	struct span cluster;
	MAP(struct partition_sum) partitions; /* of this reply, by cluster and name */
};

static bool is_wanted(struct span key)
{
	return span_is(key, "name") || span_is(key, "node") || span_is(key, "nodes") ||
	       span_is(key, "gres") || span_starts(key, "state") || span_starts(key, "partition") ||
	       span_starts(key, "cluster");
}

static int lacks(const char *path, struct error *err)
{
	return error_set(err, "a node has no %s; " SINFO_ADVICE, path);
}

static int begin_node(struct node_reader *reader, const json_t *item, const char *gres_path,
		      const char *cluster_path, struct node *node, int64_t *gpus, struct error *err)
{
	const json_t *gres = json_at(item, gres_path);
	struct span cluster = json_span(json_at(item, cluster_path));

	*node = (struct node){ tally_text(reader->tally, cluster.len ? cluster : reader->cluster),
			       .count = 1 };
	if (!json_is_string(gres) && !json_is_null(gres))
		return lacks(gres_path, err);
	return tally_read_gres(reader->tally, json_span(gres), node, gpus, err);
}

/* Up to 22.05 a state is a word, and its flags are apart. Later it is a list of both. */
static bool is_absent(const json_t *node)
{
	const json_t *state = json_at(node, "state");
	const json_t *words = json_is_array(state) ? state : json_at(node, "state_flags");
	SCOPED(buffer) text = { 0 };

	buffer_add(&text, json_span(state));
	for (size_t i = 0; i < json_array_size(words); i++) {
		buffer_add_string(&text, text.len ? "+" : "");
		buffer_add(&text, json_span(json_array_get(words, i)));
	}
	return state_is_absent(buffer_span(&text));
}

static int add_node(void *context, const json_t *item, size_t line, struct error *err)
{
	struct node_reader *reader = context;
	const json_t *partitions = json_at(item, "partitions");
	struct node node;
	int64_t gpus;

	(void)line;
	if (begin_node(reader, item, "gres", "cluster_name", &node, &gpus, err) < 0)
		return -1;
	node.gpus = is_absent(item) ? 0 : node.gpus;
	node.name = tally_text(reader->tally, json_span(json_at(item, "name")));
	if (!node.name)
		return lacks("name", err);
	for (size_t i = 0; i < GREATER(json_array_size(partitions), 1); i++) {
		node.partitions =
			tally_text(reader->tally, json_span(json_array_get(partitions, i)));
		if (tally_add(reader->tally, node, gpus, err) < 0)
			return -1;
	}
	return 0;
}

static void add_to_partition(struct node_reader *reader, const json_t *item, struct node node,
			     int64_t nodes, int64_t gpus)
{
	struct span tres = json_span(json_at(item, "partition.tres.configured"));
	uint32_t key[] = { node.cluster, node.partitions };
	struct partition_sum *sum = MAP_ADD(&reader->partitions, BYTES_OF(key), NULL);
	struct holding holding;
	struct error unused;

	sum->name = node.partitions;
	sum->gpus += nodes * LESSER(gpus, MOST_GPUS_IN_ALL);
	sum->has_group |= nodes > 1 && tres.len && !is_absent(json_at(item, "node"));
	if (tres_parse(tres, &holding, &unused) == 0)
		sum->stated_gpus = holding_total(&holding, RESOURCE_GPU);
}

static int add_group(void *context, const json_t *item, size_t line, struct error *err)
{
	struct node_reader *reader = context;
	const json_t *names = json_at(item, "nodes.nodes");
	struct node node;
	int64_t gpus;

	(void)line;
	if (!json_is_array(names))
		return lacks("nodes.nodes", err);
	if (json_number_value(json_at(item, "nodes.total")) > (double)json_array_size(names))
		return error_set(err, "the group counts more nodes than it names; " SINFO_ADVICE);
	if (begin_node(reader, item, "gres.total", "cluster", &node, &gpus, err) < 0)
		return -1;
	node.gpus = is_absent(json_at(item, "node")) ? 0 : node.gpus;
	node.partitions = tally_text(reader->tally, json_span(json_at(item, "partition.name")));
	for (size_t i = 0; i < json_array_size(names); i++) {
		node.name = tally_text(reader->tally, json_span(json_array_get(names, i)));
		if (!node.name)
			return lacks("name", err);
		if (tally_add(reader->tally, node, gpus, err) < 0)
			return -1;
	}
	add_to_partition(reader, item, node, (int64_t)json_array_size(names), gpus);
	return 0;
}

/* sinfo groups nodes by the GRES in use, and then shows what the first of them has. */
static int check_partitions(const struct node_reader *reader, const char *name, struct error *err)
{
	VECTOR_EACH(sum, &reader->partitions)
		if (sum->has_group && sum->gpus != sum->stated_gpus)
			return error_set(err,
					 "%s: partition %.80s has %" PRId64
					 " GPUs in its TRES, but its nodes show %" PRId64
					 ", and sinfo --json groups unlike nodes; " SINFO_ADVICE,
					 name,
					 intern_string(&reader->tally->inventory->texts, sum->name),
					 sum->stated_gpus, sum->gpus);
	return 0;
}

static int read_reply(struct node_reader *reader, struct json_scanner *scanner, struct error *err)
{
	static const struct json_list lists[] = { { "nodes", is_wanted, add_node },
						  { "sinfo", is_wanted, add_group },
						  { 0 } };
	json_t *meta;
	int result = json_reply_read(scanner, lists, reader, &meta, err);

	if (result == 0)
		result = check_partitions(reader, scanner->input->name, err);
	MAP_RELEASE(&reader->partitions);
	json_decref(meta);
	return result;
}

/* A line before or between replies. */
static int read_line(struct node_reader *reader, struct json_scanner *scanner, struct span rest,
		     struct error *err)
{
	const char *from = rest.ptr;
	struct span line;

	take_line(&rest, &line);
	if (span_skip(&line, "CLUSTER: "))
		reader->cluster = span_trim(line);
	else if (span_trim(line).len && !span_starts(line, "sinfo: ") &&
		 !span_starts(line, "scontrol: "))
		return error_set(err, "%s:%zu: \"%.*s\" is no part of the JSON; remove it",
				 scanner->input->name, scanner->line, SPAN_SHOWN(line));
	input_skip(scanner->input, (size_t)(rest.ptr - from));
	scanner->line++;
	return 0;
}

int sinfo_json_read(struct span text, const char *name, struct sinfo_tally *tally,
		    struct error *err)
{
	struct node_reader reader = { tally, .cluster = span_of("") };
	SCOPED(input) input = { 0 };
	struct json_scanner scanner = { .input = &input, .line = 1 };
	struct span rest, key;
	int result;

	input_from_text(&input, name, text);
	while ((result = input_peek(&input, 1, &rest, err)) == 0 && rest.len) {
		bool is_reply = rest.ptr[0] == '{' || json_begins(rest, &key);

		result = is_reply ? read_reply(&reader, &scanner, err)
				  : read_line(&reader, &scanner, rest, err);
		if (result < 0)
			break;
	}
	if (result == 0 && tally->inventory->nodes.count == 0)
		result = error_set(err, "%s: the JSON lists no node; " SINFO_ADVICE, name);
	json_scan_release(&scanner);
	return result;
}

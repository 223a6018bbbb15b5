/*
 * Sharing a run among its nodes. sacct records only the list and the sum, so whole GPUs are dealt
 * out in proportion to what the nodes have. They then add up exactly, however time is cut.
 */
#include "gpuacct/slurm/hostlist.h"
#include "ledger/ledger.h"

struct node_spans {
	VECTOR(const struct capacity_span *) spans;
};

struct dealt {
	uint32_t node;
	size_t place; /* in the list */
	int64_t gpus, gpus_of_type;
	uint64_t remainder;
	struct share share;
};

struct nodes {
	struct resolved_capacity resolved;
	MAP(struct node_spans) known; /* by name */
	VECTOR(struct dealt) dealt;
	VECTOR(struct node_share) result;
	struct intern shares;
};

/* From any source that knows nodes, also where the capacity was given as a bare number. */
static struct nodes *nodes_of(struct ledger *ledger)
{
	struct filter clusters = { 0 };
	struct capacity_question question = { &clusters, ledger->question->period.window,
					      .facets = BY_NODE };
	struct nodes *nodes = ledger->nodes;

	if (nodes)
		return nodes;
	nodes = ledger->nodes = memory_zeroed(1, sizeof(*nodes));
	clusters.names[FACET_CLUSTER] = ledger->question->filter.names[FACET_CLUSTER];
	for (int tries = 0; tries < 2 && nodes->known.count == 0; tries++) {
		resolved_capacity_release(&nodes->resolved);
		question.ignores_given = tries > 0;
		capacity_resolve(&ledger->data->capacity, question, &nodes->resolved);
		VECTOR_EACH(span, &nodes->resolved.spans) {
			struct node_spans *node;

			if (span->kind != SPAN_PRESENT || !span->node)
				continue;
			node = MAP_ADD(&nodes->known,
				       intern_span(nodes->resolved.names, span->node), NULL);
			*VECTOR_PUSH(&node->spans) = span;
		}
	}
	return nodes;
}

bool nodes_has(struct ledger *ledger, const char *name)
{
	struct nodes *nodes = nodes_of(ledger);

	return MAP_FIND(&nodes->known, span_of(name));
}

static void add_node(void *context, struct span name)
{
	struct ledger *ledger = context;
	struct nodes *nodes = ledger->nodes;
	struct dealt dealt = { intern_add(&ledger->report->texts, span_trim(name)),
			       .place = nodes->dealt.count };

	*VECTOR_PUSH(&nodes->dealt) = dealt;
}

/* As the node was when the run began, or at the nearest time in the period. */
static void count_gpus(struct ledger *ledger, const struct run *run, const char *type,
		       struct dealt *dealt)
{
	const struct nodes *nodes = ledger->nodes;
	const struct intern *names = nodes->resolved.names;
	const char *cluster = run_label(&ledger->data->runs, run, FIELD_CLUSTER);
	const struct window period = ledger->question->period.window;
	const int64_t instant = LESSER(GREATER(run->begin, period.since), period.until - 1);
	const struct node_spans *node =
		MAP_FIND(&nodes->known, intern_span(&ledger->report->texts, dealt->node));

	for (size_t i = 0; node && i < node->spans.count; i++) {
		const struct capacity_span *span = node->spans.items[i];

		if (!window_has(span->window, instant) ||
		    (span->cluster && *cluster &&
		     !span_is_any_case(intern_span(names, span->cluster), cluster)))
			continue;
		dealt->gpus += span->gpus;
		if (span_is_any_case(intern_span(names, span->type), type))
			dealt->gpus_of_type += span->gpus;
	}
}

/* Leaves each node's weight in `gpus`, and returns their sum. */
static int64_t weigh(struct ledger *ledger, const struct run *run, const struct share *share)
{
	const char *type = intern_string(&ledger->data->runs.gpu_types, share->type);
	struct nodes *nodes = ledger->nodes;
	int64_t gpus = 0, gpus_of_type = 0, sum = 0;
	bool is_each_known = true, is_guess;

	VECTOR_EACH(dealt, &nodes->dealt) {
		count_gpus(ledger, run, type, dealt);
		gpus += dealt->gpus;
		gpus_of_type += dealt->gpus_of_type;
		is_each_known &= dealt->gpus > 0;
	}
	/* A node that capacity does not list has no GPUs, if the others have enough. */
	is_guess = !is_each_known && gpus < GREATER(share->count[RESOURCE_GPU], 1);
	ledger->has_guessed_nodes |= is_guess;
	VECTOR_EACH(dealt, &nodes->dealt) {
		if (is_guess)
			dealt->gpus = 1;
		else if (*type && gpus_of_type >= GREATER(share->count[RESOURCE_GPU], 1))
			dealt->gpus = dealt->gpus_of_type;
		sum += dealt->gpus;
	}
	return sum;
}

static int by_remainder(const void *left, const void *right)
{
	const struct dealt *a = left, *b = right;

	return a->remainder != b->remainder ? COMPARE(b->remainder, a->remainder)
					    : COMPARE(a->place, b->place);
}

/* What is left after rounding down goes to the largest remainders, and of equals to the first. */
static void deal(struct nodes *nodes, const struct share *share, enum resource resource,
		 int64_t weights)
{
	const uint64_t whole = (uint64_t)GREATER(weights, 1);
	uint32_t left = share->count[resource];

	VECTOR_EACH(dealt, &nodes->dealt) {
		uint64_t product = (uint64_t)dealt->gpus * share->count[resource];

		dealt->share.type = share->type;
		dealt->share.count[resource] = (uint32_t)(product / whole);
		dealt->remainder = product % whole;
		left -= dealt->share.count[resource];
	}
	if (left)
		VECTOR_SORT(&nodes->dealt, by_remainder);
	for (uint32_t i = 0; i < left; i++)
		nodes->dealt.items[i].share.count[resource]++;
}

static void keep_shares(struct nodes *nodes)
{
	VECTOR_EACH(dealt, &nodes->dealt) {
		uint32_t any = 0;

		for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
			any |= dealt->share.count[resource];
		if (any)
			*VECTOR_PUSH(&nodes->result) = (struct node_share){
				(const void *)intern_keep(&nodes->shares, BYTES_OF(dealt->share)),
				dealt->node
			};
	}
}

int nodes_share(struct ledger *ledger, const struct run *run, const struct share *share,
		const struct node_share **shares, struct error *err)
{
	const struct run_set *set = &ledger->data->runs;
	const struct span list = intern_span(&set->names, run_details(set, run).nodes);
	struct nodes *nodes = nodes_of(ledger);
	int64_t weights;

	nodes->dealt.count = nodes->result.count = 0;

	if (!span_is(list, "None assigned") && hostlist_each(list, add_node, ledger, err) < 0) {
		buffer_reset(&ledger->scratch);
		job_id_format(set, run->job, &ledger->scratch);
		error_prefix(err, "job %.40s: NodeList", buffer_string(&ledger->scratch));
		return error_advise(err, "if sacct cut it, save the rows again with -P or with -w");
	}
	if (nodes->dealt.count > 1) {
		weights = weigh(ledger, run, share);
		for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
			deal(nodes, share, resource, weights);
		keep_shares(nodes);
	} else {
		*VECTOR_PUSH(&nodes->result) =
			(struct node_share){ share,
					     nodes->dealt.count ? nodes->dealt.items->node : 0 };
	}
	*shares = nodes->result.items;
	return (int)nodes->result.count;
}

void nodes_release(struct ledger *ledger)
{
	struct nodes *nodes = ledger->nodes;

	if (!nodes)
		return;
	VECTOR_EACH(node, &nodes->known)
		free(node->spans.items);
	MAP_RELEASE(&nodes->known);
	resolved_capacity_release(&nodes->resolved);
	free(nodes->dealt.items);
	free(nodes->result.items);
	intern_release(&nodes->shares);
	free(nodes);
}

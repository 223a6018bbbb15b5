#include "ledger/count/nodes.h"

#include "gpuacct/slurm/hostlist.h"
#include "ledger/count/piece.h"

struct dealt {
	uint32_t node;
	size_t place; /* in the list */
	int64_t gpus, gpus_of_type;
	uint64_t remainder;
	struct share share;
};

/* From any source that knows nodes, also where the capacity was given as a bare number. */
void node_gpus_make(struct node_gpus *sizes, const struct dataset *data,
		    const struct question *question)
{
	struct filter clusters = { 0 };
	struct capacity_question asked = { &clusters, question->period.window, .facets = BY_NODE };

	*sizes = (struct node_gpus){ .period = question->period.window };
	clusters.names[FACET_CLUSTER] = question->filter.names[FACET_CLUSTER];
	for (int tries = 0; tries < 2 && sizes->known.count == 0; tries++) {
		resolved_capacity_release(&sizes->resolved);
		asked.ignores_given = tries > 0;
		capacity_resolve(&data->capacity, asked, &sizes->resolved);
		VECTOR_EACH(span, &sizes->resolved.spans) {
			struct node_spans *node;

			if (span->kind != SPAN_PRESENT || !span->node)
				continue;
			node = MAP_ADD(&sizes->known,
				       intern_span(sizes->resolved.names, span->node), NULL);
			*VECTOR_PUSH(&node->spans) = span;
		}
	}
}

void node_gpus_release(struct node_gpus *sizes)
{
	VECTOR_EACH(node, &sizes->known)
		free(node->spans.items);
	MAP_RELEASE(&sizes->known);
	resolved_capacity_release(&sizes->resolved);
}

static void add_node(void *context, struct span name)
{
	struct node_dealer *dealer = context;
	struct dealt dealt = { intern_add(dealer->texts, span_trim(name)),
			       .place = dealer->dealt.count };

	*VECTOR_PUSH(&dealer->dealt) = dealt;
}

/* As the node was when the run began, or at the nearest time in the period. */
static void count_gpus(const struct node_dealer *dealer, const struct run *run, const char *type,
		       struct dealt *dealt)
{
	const struct intern *names = dealer->sizes->resolved.names;
	const char *cluster = run_label(dealer->set, run, FIELD_CLUSTER);
	const struct window period = dealer->sizes->period;
	const int64_t instant = LESSER(GREATER(run->begin, period.since), period.until - 1);
	const struct node_spans *node =
		MAP_FIND(&dealer->sizes->known, intern_span(dealer->texts, dealt->node));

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
static int64_t weigh(struct node_dealer *dealer, const struct run *run, const struct share *share)
{
	const char *type = intern_string(&dealer->set->gpu_types, share->type);
	int64_t gpus = 0, gpus_of_type = 0, sum = 0;
	bool is_each_known = true, is_guess;

	VECTOR_EACH(dealt, &dealer->dealt) {
		count_gpus(dealer, run, type, dealt);
		gpus += dealt->gpus;
		gpus_of_type += dealt->gpus_of_type;
		is_each_known &= dealt->gpus > 0;
	}
	/* A node that capacity does not list has no GPUs, if the others have enough. */
	is_guess = !is_each_known && gpus < GREATER(share->count[RESOURCE_GPU], 1);
	dealer->has_guessed |= is_guess;
	VECTOR_EACH(dealt, &dealer->dealt) {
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
static void deal(struct node_dealer *dealer, const struct share *share, enum resource resource,
		 int64_t weights)
{
	const uint64_t whole = (uint64_t)GREATER(weights, 1);
	uint32_t left = share->count[resource];

	VECTOR_EACH(dealt, &dealer->dealt) {
		uint64_t product = (uint64_t)dealt->gpus * share->count[resource];

		dealt->share.type = share->type;
		dealt->share.count[resource] = (uint32_t)(product / whole);
		dealt->remainder = product % whole;
		left -= dealt->share.count[resource];
	}
	if (left)
		VECTOR_SORT(&dealer->dealt, by_remainder);
	for (uint32_t i = 0; i < left; i++)
		dealer->dealt.items[i].share.count[resource]++;
}

static void keep_shares(struct node_dealer *dealer)
{
	VECTOR_EACH(dealt, &dealer->dealt) {
		if (!share_is_empty(&dealt->share))
			*VECTOR_PUSH(&dealer->result) = (struct node_share){
				(const void *)intern_keep(&dealer->shares, BYTES_OF(dealt->share)),
				dealt->node
			};
	}
}

int node_dealer_deal(struct node_dealer *dealer, const struct run *run, const struct share *share,
		     struct error *err)
{
	const struct run_set *set = dealer->set;
	const struct span list = run_node_list(set, run);
	SCOPED(buffer) id = { 0 };
	int64_t weights;

	dealer->dealt.count = dealer->result.count = 0;
	if (!span_is(list, "None assigned") && hostlist_each(list, add_node, dealer, err) < 0) {
		job_id_format(set, run->job, &id);
		error_prefix(err, "job %.40s: NodeList", buffer_string(&id));
		return error_advise(err, "if sacct cut it, save the rows again with -P or with -w");
	}
	if (dealer->dealt.count > 1 && !share_is_empty(share)) {
		weights = weigh(dealer, run, share);
		for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
			deal(dealer, share, resource, weights);
		keep_shares(dealer);
		return 0;
	}
	VECTOR_EACH(dealt, &dealer->dealt)
		*VECTOR_PUSH(&dealer->result) = (struct node_share){ share, dealt->node };
	if (dealer->dealt.count == 0)
		*VECTOR_PUSH(&dealer->result) = (struct node_share){ share, 0 };
	return 0;
}

void node_dealer_release(struct node_dealer *dealer)
{
	free(dealer->dealt.items);
	free(dealer->result.items);
	intern_release(&dealer->shares);
}

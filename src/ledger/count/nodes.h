/*
 * Sharing a run among its nodes. sacct records only the list and the sum, so whole GPUs are dealt
 * out in proportion to what the nodes have. They then add up exactly, however time is cut.
 */
#pragma once

#include "gpuacct/model/dataset.h"
#include "gpuacct/model/resolved_capacity.h"

struct node_spans {
	VECTOR(const struct capacity_span *) spans;
};

/* How many GPUs each node had in a period. */
struct node_gpus {
	struct window period;
	struct resolved_capacity resolved;
	MAP(struct node_spans) known; /* by name */
};

void node_gpus_make(struct node_gpus *sizes, const struct dataset *data,
		    const struct question *question);
void node_gpus_release(struct node_gpus *sizes);

/* The part of a share that one node held. The share lasts as long as the dealer. */
struct node_share {
	const struct share *share;
	uint32_t node; /* in `texts`; 0 if it is not known */
};

/* Set the first three members, and leave the rest zero. */
struct node_dealer {
	const struct node_gpus *sizes;
	const struct run_set *set;
	struct intern *texts;
	VECTOR(struct node_share) result; /* of the last deal */
	bool has_guessed;		  /* some deal did not know the nodes' sizes */
	VECTOR(struct dealt) dealt;
	struct intern shares;
};

/* An empty share goes to every node. */
int node_dealer_deal(struct node_dealer *dealer, const struct run *run, const struct share *share,
		     struct error *err);
void node_dealer_release(struct node_dealer *dealer);

/* Reading the replies of Ray's dashboard. No error quotes them: a server may echo the token. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/meter/totals.h"

/* All zero is none. A struct of it may be moved, but not copied. */
struct ray_nodes {
	int64_t count;	     /* of those that are alive */
	struct holding gpus; /* in order of type, whatever the order of the nodes */
	struct intern types; /* owns their text */
};

/* /api/v0/nodes. Replaces *nodes. A list that is not whole is an error. */
int ray_nodes_parse(struct span reply, struct ray_nodes *nodes, struct error *err);
void ray_nodes_release(struct ray_nodes *nodes);

struct ray_usage {
	double reserved; /* GPUs; NAN if Ray does not say */
	double stamp;	 /* changes when the autoscaler renews its report; NAN if there is none */
};

/* /api/cluster_status, in its structured form or as text. */
int ray_usage_parse(struct span reply, struct ray_usage *usage, struct error *err);

/* Add the first line of what a refusal says: its "msg", or else its body. */
void ray_reply_add_message(struct span reply, struct buffer *out);

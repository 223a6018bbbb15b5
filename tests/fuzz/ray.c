/* A dashboard's replies and its address: what is accepted is within bounds, and stays text. */
#include "fuzz/fuzz.h"

#include <math.h>

#include "gpuacct/slurm/resources.h"
#include "meter/ray/access.h"
#include "meter/ray/reply.h"

static void check_nodes(const struct ray_nodes *nodes)
{
	int64_t gpus = holding_total(&nodes->gpus, RESOURCE_GPU);
	struct buffer text = { 0 };
	struct holding again;
	struct error err;

	require(gpus >= 0 && gpus <= MOST_GPUS_IN_A_JOB && (nodes->count > 0 || gpus == 0));
	tres_format(&nodes->gpus, &text);
	require(tres_parse(buffer_span(&text), &again, &err) == 0);
	require(holding_total(&again, RESOURCE_GPU) == gpus && again.count == nodes->gpus.count);
	buffer_release(&text);
}

static void check_address(const struct ray_address *address)
{
	struct ray_address again;
	struct error err;

	require(!strchr(address->shown, '@') && strstr(address->shown, address->host));
	require(span_starts(span_of(address->url), "http://") ||
		span_starts(span_of(address->url), "https://"));
	/* It may have gained a port, and so be too long. */
	if (strlen(address->url) < 900)
		require(ray_address_parse(&again, span_of(address->url), true, &err) == 0 &&
			strcmp(again.url, address->url) == 0 && !again.is_guess);
}

static void fuzz(struct span input)
{
	struct ray_nodes nodes = { 0 };
	struct buffer message = { 0 };
	struct ray_address address;
	struct ray_usage usage;
	struct error err;

	if (ray_nodes_parse(input, &nodes, &err) == 0)
		check_nodes(&nodes);
	if (ray_usage_parse(input, &usage, &err) == 0)
		require(isnan(usage.reserved) ||
			(usage.reserved >= 0 && usage.reserved <= MOST_GPUS_IN_A_JOB));
	if (ray_address_parse(&address, input, input.len % 2, &err) == 0)
		check_address(&address);
	ray_reply_add_message(input, &message);
	require(!span_contains(buffer_span(&message), "\n"));
	buffer_release(&message);
	ray_nodes_release(&nodes);
}

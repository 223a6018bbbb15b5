#include "ledger/causes/site.h"

#include <strings.h>

uint32_t site_stock(struct site *site, struct span type)
{
	OWNED char *lower = name_in_lower_case(type);
	struct stock *stock = MAP_ADD(&site->stocks, span_of(lower), NULL);

	if (!stock->type)
		stock->type = span_is(span_of(lower), UNKNOWN_NAME) ? "" : type.ptr;
	return (uint32_t)(stock - site->stocks.items);
}

uint32_t site_host(struct site *site, struct span name)
{
	const struct host *host = MAP_ADD(&site->hosts, name, NULL);

	return (uint32_t)(host - site->hosts.items);
}

uint32_t host_bank(struct host *host, uint32_t stock)
{
	uint32_t bank = 0;

	while (bank < host->banks.count && host->banks.items[bank].stock != stock)
		bank++;
	if (bank == host->banks.count)
		*VECTOR_PUSH(&host->banks) = (struct bank){ .stock = stock };
	return bank;
}

const struct capacity_span *host_span_at(const struct host *host, int64_t instant)
{
	const struct capacity_span *nearest = NULL;
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < host->spans.count && least > 0; i++) {
		const struct window window = host->spans.items[i]->window;
		const int64_t distance =
			GREATER(window.since - instant, instant - window.until + 1);

		if (distance < least) {
			least = distance;
			nearest = host->spans.items[i];
		}
	}
	return nearest;
}

/* sinfo gives a node's partitions in the order in which its threads finish. */
static const char *in_order(struct span list, struct intern *texts)
{
	SCOPED(intern) names = { 0 };
	SCOPED(buffer) sorted = { 0 };

	for (struct span name; span_split(&list, ',', &name);)
		intern_add(&names, name);
	intern_join_sorted(&names, ",", &sorted);
	return intern_keep(texts, buffer_span(&sorted));
}

static void list_spans(struct site *site, const struct resolved_capacity *capacity,
		       uint32_t cluster, struct intern *texts)
{
	OWNED const char **lists = memory_zeroed((size_t)site->names->count + 1, sizeof(*lists));

	VECTOR_EACH(span, &capacity->spans) {
		const char **list = &lists[span->partitions];

		if (span->cluster != cluster || span->kind >= SPAN_ABSENT || !span->gpus ||
		    span->is_asleep || (span->partitions && !span->node))
			continue;
		if (!*list)
			*list = in_order(intern_span(site->names, span->partitions), texts);
		*VECTOR_PUSH(&site->spans) = (struct site_span){ span, .partitions = *list };
	}
}

/* By names, so that neither the period nor the source changes who comes first. */
static int by_pool_then_node(const void *left, const void *right, void *names)
{
	const struct site_span *a = left, *b = right;
	int order = strcasecmp(intern_string(names, a->span->type),
			       intern_string(names, b->span->type));

	if (order == 0)
		order = strcmp(a->partitions, b->partitions);
	return order ? order
		     : strcmp(intern_string(names, a->span->node),
			      intern_string(names, b->span->node));
}

static void add_pool(struct site *site, uint32_t stock, const char *partitions)
{
	*VECTOR_PUSH(&site->pools) =
		(struct pool){ site->stocks.items[stock].type, partitions, stock,
			       .first_lot = (uint32_t)site->lots.count };
}

static void add_lot(struct site *site, const struct capacity_span *span)
{
	*VECTOR_PUSH(&site->lots) = (struct lot){ span, .pool = (uint32_t)site->pools.count - 1 };
	site->pools.items[site->pools.count - 1].lot_count++;
}

/* `last` is the span of presence that was placed before it, or NULL. */
static void place_presence(struct site *site, struct site_span *own, const struct site_span *last)
{
	const struct capacity_span *span = own->span;
	struct stock *stock = &site->stocks.items[own->stock];
	const bool is_new_pool =
		!last || last->stock != own->stock || last->partitions != own->partitions;

	if (is_new_pool) {
		if (stock->pool_count++ == 0)
			stock->first_pool = (uint32_t)site->pools.count;
		add_pool(site, own->stock, own->partitions);
	}
	if (is_new_pool || last->host != own->host)
		add_lot(site, span);
	own->lot = (uint32_t)site->lots.count - 1;
	*VECTOR_PUSH(&site->hosts.items[own->host].spans) = span;
}

void site_make(struct site *site, const struct resolved_capacity *capacity, uint32_t cluster,
	       struct intern *texts)
{
	const struct site_span *last = NULL;
	struct intern names = *capacity->names;

	*site = (struct site){ .names = capacity->names };
	list_spans(site, capacity, cluster, texts);
	if (site->spans.count)
		qsort_r(site->spans.items, site->spans.count, sizeof(*site->spans.items),
			by_pool_then_node, &names);
	VECTOR_EACH(own, &site->spans) {
		own->stock = site_stock(site, intern_span(site->names, own->span->type));
		site->stocks.items[own->stock].is_listed = true;
		if (!own->span->node)
			continue;
		own->host = site_host(site, intern_span(site->names, own->span->node));
		own->bank = host_bank(&site->hosts.items[own->host], own->stock);
		if (own->span->kind == SPAN_PRESENT) {
			place_presence(site, own, last);
			last = own;
		}
	}
	for (uint32_t stock = 0; stock < site->stocks.count; stock++) {
		site->stocks.items[stock].rest = (uint32_t)site->pools.count;
		add_pool(site, stock, "");
		add_lot(site, NULL);
		site->pools.items[site->pools.count - 1].is_rest = true;
	}
}

void site_release(struct site *site)
{
	VECTOR_EACH(host, &site->hosts) {
		free(host->banks.items);
		free(host->bookings.items);
		free(host->tenants.items);
		free(host->spans.items);
	}
	MAP_RELEASE(&site->hosts);
	MAP_RELEASE(&site->stocks);
	free(site->pools.items);
	free(site->lots.items);
	free(site->spans.items);
	free(site->bookings.items);
	free(site->open_bookings.items);
	free(site->changed_pools.items);
}

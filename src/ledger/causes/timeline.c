#include "ledger/causes/timeline.h"

#include "ledger/causes/hosts.h"
#include "ledger/causes/stocks.h"

/* The low bits of a turn's number say which list the others are an index of. */
enum {
	TURN_LOAD,
	TURN_WAIT,
	TURN_BOOKING,
	TURN_SPAN,
	TURN_KIND_COUNT
};

struct host_load {
	uint32_t host, load;
};

struct asking {
	uint32_t demand, gpus;
};

static void add_turns(struct timeline *timeline, struct window window, uint32_t kind, size_t index)
{
	if (index > UINT32_MAX / TURN_KIND_COUNT)
		memory_exhausted();
	sweep_add(&timeline->sweep, window, (uint32_t)index * TURN_KIND_COUNT + kind);
}

/* Few loads differ, so each is kept once. */
void timeline_add_load(struct timeline *timeline, struct window window, uint32_t host,
		       struct load load)
{
	struct load *kept = MAP_ADD(&timeline->loads, BYTES_OF(load), NULL);

	*kept = load;
	add_turns(timeline, window, TURN_LOAD, timeline->held.count);
	*VECTOR_PUSH(&timeline->held) =
		(struct host_load){ host, (uint32_t)(kept - timeline->loads.items) };
}

void timeline_add_wait(struct timeline *timeline, struct window window, uint32_t demand,
		       int64_t gpus)
{
	add_turns(timeline, window, TURN_WAIT, timeline->asked.count);
	*VECTOR_PUSH(&timeline->asked) = (struct asking){ demand, (uint32_t)gpus };
}

void timeline_add_booking(struct timeline *timeline, struct window window, struct booking booking)
{
	add_turns(timeline, window, TURN_BOOKING, timeline->site->bookings.count);
	*VECTOR_PUSH(&timeline->site->bookings) = booking;
}

void timeline_begin(struct timeline *timeline)
{
	struct site *site = timeline->site;

	for (size_t i = 0; i < site->spans.count; i++)
		add_turns(timeline, site->spans.items[i].span->window, TURN_SPAN, i);
	demands_link(&timeline->demands, site);
	sweep_begin(&timeline->sweep);
}

static struct host *change_host(struct timeline *timeline, uint32_t number)
{
	struct host *host = &timeline->site->hosts.items[number];

	if (!host->has_changed)
		*VECTOR_PUSH(&timeline->changed) = number;
	host->has_changed = true;
	return host;
}

static void change_tenant(struct host *host, const struct load *load, int64_t gpus)
{
	VECTOR_EACH(tenant, &host->tenants) {
		if (tenant->id != load->id || tenant->bank != load->bank)
			continue;
		tenant->gpus += gpus;
		if (tenant->gpus == 0)
			*tenant = host->tenants.items[--host->tenants.count];
		return;
	}
	*VECTOR_PUSH(&host->tenants) = (struct tenant){ load->id, load->bank, gpus };
}

static void turn_load(struct timeline *timeline, struct host_load held, int64_t sign)
{
	const struct load *load = &timeline->loads.items[held.load];
	struct host *host = &timeline->site->hosts.items[held.host];
	const bool was_full = host_is_full(host);

	host->cpus_held += sign * load->cpus;
	host->memory_held += sign * load->memory;
	if (!load->count[RESOURCE_GPU] && !load->count[RESOURCE_SHARD] &&
	    !load->count[RESOURCE_MPS] && host_is_full(host) == was_full)
		return;
	change_host(timeline, held.host);
	host->shards_held += sign * load->count[RESOURCE_SHARD];
	host->mps_held += sign * load->count[RESOURCE_MPS];
	host->banks.items[load->bank].held += sign * load->count[RESOURCE_GPU];
	if (load->id && load->count[RESOURCE_GPU])
		change_tenant(host, load, sign * load->count[RESOURCE_GPU]);
}

static void turn_booking(struct timeline *timeline, uint32_t number, int sign, int64_t now)
{
	struct booking *booking = &timeline->site->bookings.items[number];
	struct host *host = change_host(timeline, booking->host);

	booking_set(booking, 0, 0, now);
	booking->has_ended = sign < 0;
	if (sign > 0) {
		*VECTOR_PUSH(&host->bookings) = number;
		*VECTOR_PUSH(&timeline->site->open_bookings) = number;
	}
	for (size_t i = 0; sign < 0 && i < host->bookings.count; i++)
		if (host->bookings.items[i] == number)
			host->bookings.items[i] = host->bookings.items[--host->bookings.count];
}

static void turn_span(struct timeline *timeline, const struct site_span *own, int sign)
{
	const struct capacity_span *span = own->span;
	struct stock *stock = &timeline->site->stocks.items[own->stock];
	const bool is_presence = span->kind == SPAN_PRESENT;
	struct host *host;
	struct bank *bank;

	if (!span->node) {
		stock->has_changed = true;
		*(is_presence ? &stock->room : &stock->down) += sign * span->gpus;
		return;
	}
	host = change_host(timeline, own->host);
	bank = &host->banks.items[own->bank];
	*(is_presence ? &bank->present : &bank->down) += sign * span->gpus;
	if (!is_presence || sign < 0)
		return;
	bank->lot = own->lot;
	host->cpus = span->cpus * (int64_t)TRES_ONE;
	host->memory = span->memory_mb * (int64_t)TRES_ONE;
	host->shards = span->shards;
}

static void take_turn(struct timeline *timeline, struct turn turn, int64_t now)
{
	const uint32_t index = turn.number / TURN_KIND_COUNT;

	switch (turn.number % TURN_KIND_COUNT) {
	case TURN_LOAD:
		turn_load(timeline, timeline->held.items[index], turn.sign);
		break;
	case TURN_WAIT:
		demands_change(&timeline->demands, timeline->asked.items[index].demand,
			       turn.sign * (int64_t)timeline->asked.items[index].gpus);
		break;
	case TURN_BOOKING:
		turn_booking(timeline, index, turn.sign, now);
		break;
	default:
		turn_span(timeline, &timeline->site->spans.items[index], turn.sign);
	}
}

void timeline_run(struct timeline *timeline, unsigned known, int64_t until)
{
	struct site *site = timeline->site;

	for (int64_t now; (now = sweep_next(&timeline->sweep)) < until;) {
		for (struct turn turn; sweep_take(&timeline->sweep, now, &turn);)
			take_turn(timeline, turn, now);
		VECTOR_EACH(number, &timeline->changed) {
			host_judge(site, &site->hosts.items[*number], known, now);
			site->hosts.items[*number].has_changed = false;
		}
		timeline->changed.count = 0;
		stocks_settle(site, &timeline->demands, known, now);
	}
}

void timeline_release(struct timeline *timeline)
{
	sweep_release(&timeline->sweep);
	demands_release(&timeline->demands);
	MAP_RELEASE(&timeline->loads);
	free(timeline->held.items);
	free(timeline->asked.items);
	free(timeline->changed.items);
}

#include "ledger/causes/hosts.h"

#include "ledger/causes/lots.h"

/* What is still to be given to one of a host's banks. */
struct judgement {
	struct site *site;
	struct host *host;
	unsigned known;
	int64_t now;
	int64_t strays;	     /* held under a type that the host does not have */
	int64_t of_any_type; /* those of them whose type is no stock's concern */
	int64_t shared;	     /* GPUs that shards or MPS fill */
};

static int64_t take(int64_t *left, int64_t wanted)
{
	const int64_t taken = LESSER(*left, wanted);

	*left -= taken;
	return taken;
}

void booking_set(struct booking *booking, int64_t reserved, int64_t used, int64_t now)
{
	booking->reserved_s += booking->reserved * (now - booking->since);
	booking->used_s += booking->used * (now - booking->since);
	booking->reserved = reserved;
	booking->used = used;
	booking->since = now;
}

static int64_t held_by_own_jobs(const struct host *host, const struct booking *booking)
{
	int64_t gpus = 0;

	VECTOR_EACH(tenant, &host->tenants)
		if (tenant->id == booking->id &&
		    (tenant->bank == booking->bank || !host->banks.items[tenant->bank].present))
			gpus += tenant->gpus;
	return gpus;
}

/* Add to `asked` what the reservations have of a bank, and their own jobs do not hold. */
static void add_bookings(const struct judgement *judgement, const struct bank *bank, int64_t held,
			 int64_t asked[STATE_COUNT])
{
	const struct host *host = judgement->host;
	const struct site *site = judgement->site;

	VECTOR_EACH(number, &host->bookings) {
		struct booking *booking = &site->bookings.items[*number];
		const int64_t gpus = LESSER(booking->gpus, bank->present);
		bool is_in_scope;
		int64_t used;

		if (bank != &host->banks.items[booking->bank])
			continue;
		used = booking->takes_any_job ? held : held_by_own_jobs(host, booking);
		used = LESSER(used, LESSER(held, gpus));
		is_in_scope = gpus && site->lots.items[bank->lot].is_in_scope;
		booking_set(booking, is_in_scope ? gpus : 0, is_in_scope ? used : 0,
			    judgement->now);
		asked[CAUSE_RESERVED] += gpus - used;
		if (booking->is_maintenance)
			asked[CAUSE_OUTAGE] = bank->present;
	}
}

static void set_sums(struct site *site, struct bank *bank, struct bank_sums sums,
		     const int64_t gpus[STATE_COUNT], int64_t now)
{
	static const int64_t none[STATE_COUNT];
	struct stock *stock = &site->stocks.items[bank->stock];
	struct lot *old = &site->lots.items[bank->sums.lot], *lot = &site->lots.items[sums.lot];

	stock->has_changed = true;
	stock->room += bank->sums.claimed - sums.claimed;
	stock->down += bank->sums.down - sums.down;
	stock->over += sums.over - bank->sums.over;
	site->pools.items[old->pool].over -= bank->sums.over;
	site->pools.items[lot->pool].over += sums.over;
	if (bank->sums.has_lot && old != lot)
		lot_set(site, old, none, now);
	if (sums.has_lot)
		lot_set(site, lot, gpus, now);
	bank->sums = sums;
}

static void judge_bank(struct judgement *judgement, struct bank *bank, bool is_last)
{
	const int64_t room = GREATER(bank->present - bank->held, 0);
	const int64_t strays = take(&judgement->strays, is_last ? INT64_MAX : room);
	const int64_t held = bank->held + strays;
	const int64_t of_own_stock = bank->held + take(&judgement->of_any_type, strays);
	int64_t left = GREATER(bank->present - held, 0), gpus[STATE_COUNT];
	int64_t asked[STATE_COUNT] = { [CAUSE_OUTAGE] = bank->down,
				       [CAUSE_STRANDED] = take(&judgement->shared, left),
				       [STATE_FREE] = left };

	if (host_is_full(judgement->host))
		asked[CAUSE_STRANDED] = left;
	add_bookings(judgement, bank, held, asked);
	for (size_t state = 0; state < STATE_COUNT; state++)
		gpus[state] = state == STATE_FREE || (judgement->known & BIT(state))
				      ? take(&left, asked[state])
				      : 0;
	set_sums(judgement->site, bank,
		 (struct bank_sums){ bank->lot, true, bank->present - held + of_own_stock,
				     LESSER(bank->down, bank->present),
				     GREATER(held - bank->present, 0) },
		 gpus, judgement->now);
}

/* A job that shows no type, or one that the cluster lacks, held whatever its node has. */
static bool is_of_any_type(const struct site *site, const struct bank *bank)
{
	const struct stock *stock = &site->stocks.items[bank->stock];

	return !stock->is_listed || !*stock->type;
}

static void judge_absent_bank(struct judgement *judgement, struct bank *bank, bool has_others)
{
	static const int64_t none[STATE_COUNT];
	const bool is_moved = has_others && is_of_any_type(judgement->site, bank);
	int64_t unused[STATE_COUNT] = { 0 };

	judgement->strays += bank->held;
	judgement->of_any_type += is_moved ? bank->held : 0;
	add_bookings(judgement, bank, 0, unused);
	set_sums(judgement->site, bank,
		 (struct bank_sums){ bank->sums.lot, bank->sums.has_lot,
				     .claimed = is_moved ? 0 : bank->held },
		 none, judgement->now);
}

/* Slurm gives a node's MPS from one GPU at a time. */
static int64_t gpus_shared(const struct host *host, int64_t gpus)
{
	if (host->shards_held && host->shards)
		return part_by_weight(gpus, 0, host->shards_held, host->shards) + !!host->mps_held;
	return !!host->shards_held + !!host->mps_held;
}

void host_judge(struct site *site, struct host *host, unsigned known, int64_t now)
{
	struct judgement judgement = { site, host, known, .now = now };
	const struct bank *last = NULL;
	int64_t gpus = 0;

	VECTOR_EACH(bank, &host->banks) {
		gpus += bank->present;
		last = bank->present ? bank : last;
	}
	judgement.shared = gpus_shared(host, gpus);
	VECTOR_EACH(bank, &host->banks)
		if (!bank->present)
			judge_absent_bank(&judgement, bank, last);
	VECTOR_EACH(bank, &host->banks)
		if (bank->present)
			judge_bank(&judgement, bank, bank == last);
}

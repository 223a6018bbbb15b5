#include "ledger/causes/bookings.h"

#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/reply.h"
#include "gpuacct/slurm/resources.h"
#include "ledger/causes/hosts.h"

/* One of slurmdbd's rows. */
struct booker {
	struct timeline *timeline;
	const struct reservation *row;
	struct booking booking; /* what its bookings have in common */
	VECTOR(uint32_t) hosts;
	int64_t cpus; /* that its nodes have at the least */
};

static void booker_release(struct booker *booker)
{
	free(booker->hosts.items);
}

static void add_host(void *context, struct span name)
{
	struct booker *booker = context;
	const struct site *site = booker->timeline->site;
	const struct host *host = MAP_FIND(&site->hosts, name);
	const struct capacity_span *span =
		host ? host_span_at(host, booker->row->window.since) : NULL;

	booker->cpus += span && span->cpus ? span->cpus : 1;
	if (span)
		*VECTOR_PUSH(&booker->hosts) = (uint32_t)(host - site->hosts.items);
}

static void book(struct booker *booker, uint32_t host, uint32_t bank, int64_t gpus)
{
	struct booking booking = booker->booking;

	booking.host = host;
	booking.bank = bank;
	booking.gpus = gpus;
	if (gpus)
		timeline_add_booking(booker->timeline, booker->row->window, booking);
}

static void book_whole_nodes(struct booker *booker)
{
	const struct site *site = booker->timeline->site;

	VECTOR_EACH(host, &booker->hosts)
		for (uint32_t bank = 0; bank < site->hosts.items[*host].banks.count; bank++)
			book(booker, *host, bank, WHOLE_BANK);
}

/* What a bank had of a type when the row began, or at the nearest time. No type means any. */
static int64_t size_of(const struct booker *booker, uint32_t number, uint32_t bank,
		       struct span type)
{
	const struct site *site = booker->timeline->site;
	const struct host *host = &site->hosts.items[number];
	const char *own = site->stocks.items[host->banks.items[bank].stock].type;
	const struct window near = host_span_at(host, booker->row->window.since)->window;
	const int64_t instant =
		GREATER(near.since, LESSER(booker->row->window.since, near.until - 1));
	int64_t gpus = 0;

	if (type.len && *own && !span_is_any_case(type, own))
		return 0;
	for (size_t i = 0; i < host->spans.count; i++)
		if (window_has(host->spans.items[i]->window, instant) &&
		    span_is_any_case(intern_span(site->names, host->spans.items[i]->type), own))
			gpus += host->spans.items[i]->gpus;
	return gpus;
}

/* slurmdbd does not say which node has how many, so they are dealt as the nodes have them. */
static void book_gpus(struct booker *booker, const struct holding_share *share)
{
	const struct site *site = booker->timeline->site;
	int64_t sum = 0, so_far = 0;

	VECTOR_EACH(host, &booker->hosts)
		for (uint32_t bank = 0; bank < site->hosts.items[*host].banks.count; bank++)
			sum += size_of(booker, *host, bank, share->type);
	VECTOR_EACH(host, &booker->hosts) {
		for (uint32_t bank = 0; sum && bank < site->hosts.items[*host].banks.count;
		     bank++) {
			const int64_t size = size_of(booker, *host, bank, share->type);

			book(booker, *host, bank,
			     part_by_weight(share->count[RESOURCE_GPU], so_far, size, sum));
			so_far += size;
		}
	}
}

/* Whole nodes show only as all of their CPUs, and a reservation of fewer holds no GPU. */
static int book_row(struct booker *booker, const struct intern *texts, struct error *err)
{
	const struct span tres = intern_span(texts, booker->row->tres);
	struct holding holding;
	uint64_t cpus = 0;

	if (hostlist_each(intern_span(texts, booker->row->nodes), add_host, booker, err) < 0 ||
	    tres_parse(tres, &holding, err) < 0)
		return -1;
	if (!booker->booking.is_maintenance && holding_total(&holding, RESOURCE_GPU)) {
		for (size_t i = 0; i < holding.count; i++)
			book_gpus(booker, &holding.shares[i]);
		return 0;
	}
	if (span_contains(tres, "cpu=") && tres_amount(tres, "cpu", &cpus, err) < 0)
		return -1;
	if (booker->booking.is_maintenance || cpus / TRES_ONE >= (uint64_t)booker->cpus)
		book_whole_nodes(booker);
	return 0;
}

static uint32_t add_use(struct reservation_uses *uses, const struct intern *texts,
			const struct reservation *row, struct window period)
{
	const uint32_t key[] = { row->cluster, row->id, row->name };
	struct reservation_use *use = MAP_ADD(&uses->all, BYTES_OF(key), NULL);

	*use = (struct reservation_use){
		intern_string(texts, row->cluster),
		intern_string(texts, row->id),
		intern_string(texts, row->name),
		intern_string(texts, row->owners),
		window_around(use->window, window_overlap(row->window, period)),
		use->reserved_s,
		use->used_s,
		config_lists(intern_span(texts, row->flags), "MAINT"),
	};
	return (uint32_t)(use - uses->all.items);
}

static bool jobs_lack_ids(const struct tally *tally, struct window window)
{
	struct question question = *tally->question;

	question.period.window = window_overlap(window, question.period.window);
	return dataset_source_lacking(tally->data, FIELD_RESERVATION_ID, &question);
}

int bookings_add(struct timeline *timeline, const struct tally *tally, const char *cluster,
		 struct reservation_uses *uses, struct error *err)
{
	const struct reservation_set *set = &tally->data->reservations;
	const struct intern *ids = &tally->data->runs.values[FIELD_RESERVATION_ID];

	VECTOR_EACH(row, &set->rows) {
		SCOPED(booker) booker = { timeline, .row = row };
		const struct span own = intern_span(&set->texts, row->cluster);

		if (!windows_meet(row->window, timeline->sweep.window) ||
		    !filter_passes(&tally->question->filter, FACET_CLUSTER, own.ptr) ||
		    (cluster && !span_is_any_case(own, cluster)))
			continue;
		booker.booking.use = add_use(uses, &set->texts, row, timeline->sweep.window);
		booker.booking.id = intern_find(ids, intern_span(&set->texts, row->id));
		booker.booking.is_maintenance = uses->all.items[booker.booking.use].is_maintenance;
		booker.booking.takes_any_job = jobs_lack_ids(tally, row->window);
		if (book_row(&booker, &set->texts, err) < 0)
			return error_prefix(err, "reservation %.80s",
					    intern_string(&set->texts, row->name));
	}
	return 0;
}

void bookings_close(struct site *site, struct reservation_uses *uses, int64_t now)
{
	size_t kept = 0;

	VECTOR_EACH(number, &site->open_bookings) {
		struct booking *booking = &site->bookings.items[*number];

		booking_set(booking, booking->reserved, booking->used, now);
		if (uses) {
			uses->all.items[booking->use].reserved_s += booking->reserved_s;
			uses->all.items[booking->use].used_s += booking->used_s;
		}
		booking->reserved_s = booking->used_s = 0;
		if (!booking->has_ended)
			site->open_bookings.items[kept++] = *number;
	}
	site->open_bookings.count = kept;
}

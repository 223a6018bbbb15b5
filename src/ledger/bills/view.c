#include "ledger/bills/view.h"

static const enum field party_labels[PARTY_NAME_COUNT] = {
	[PARTY_CLUSTER] = FIELD_CLUSTER, [PARTY_ACCOUNT] = FIELD_ACCOUNT,
	[PARTY_USER] = FIELD_USER,	 [PARTY_WCKEY] = FIELD_WCKEY,
	[PARTY_QOS] = FIELD_QOS,	 [PARTY_RESERVATION] = FIELD_RESERVATION,
};

/* What is worked out once for each combination of labels. */
struct alike {
	uint32_t party;		 /* of today; 0 until it is needed */
	uint32_t billed, labels; /* the party that a run last had, and its labels in the view */
};

struct view_maker {
	const struct view_request *request;
	struct billed_runs *billed;
	struct run_set *set;
	unsigned deciding; /* BIT(field) of the labels that decide who pays, and how much */
	struct instants eras;
	struct key_reader reader;
	struct alike *alikes;
};

static uint32_t party_of_today(struct view_maker *maker, const struct run *run)
{
	const struct key *key = maker->request->payer;
	struct party party = { 0 };
	uint32_t number;

	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		party.names[i] =
			i == PARTY_CLUSTER || (maker->deciding & BIT(party_labels[i]))
				? run_label(&maker->request->data->runs, run, party_labels[i])
				: "";
	for (size_t era = 0; era < maker->eras.count; era++) {
		const struct step step = { .window.since = maker->eras.items[era], .era = era };
		struct cell payer;

		key->fill(&maker->reader, key, &(struct piece){ run, .step = &step }, &payer);
		if (era == 0 || party.turns.items[party.turns.count - 1].payer != payer.text)
			*VECTOR_PUSH(&party.turns) =
				(struct payer_turn){ step.window.since, payer.text };
	}
	number = billed_runs_add_party(maker->billed, &party);
	free(party.turns.items);
	return number;
}

static uint32_t labels_as_billed(struct view_maker *maker, const struct run *run, uint32_t number)
{
	const struct party *party = billed_party(maker->billed, number);
	struct labels labels = *run_set_labels(maker->set, run->labels);

	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		if (maker->deciding & BIT(party_labels[i]))
			labels.of[party_labels[i]] = intern_add_string(
				&maker->set->values[party_labels[i]], party->names[i]);
	labels.party = number;
	return intern_add(&maker->set->labels, BYTES_OF(labels));
}

/* A run with no id is never found again. Its month lists it, to show when billing began. */
static void bill_run(struct view_maker *maker, struct run *run)
{
	const struct run_set *today = &maker->request->data->runs;
	struct alike *alike = &maker->alikes[run->labels];
	uint32_t party = run->job ? billed_runs_find(maker->billed, today, run) : 0;

	if (!party) {
		party = alike->party = alike->party ? alike->party : party_of_today(maker, run);
		if (run->job || maker->request->is_own_month)
			billed_runs_add(maker->billed, today, run, party);
	}
	if (alike->billed != party) {
		alike->billed = party;
		alike->labels = labels_as_billed(maker, run, party);
	}
	run->labels = alike->labels;
}

static void take_runs(struct view_maker *maker)
{
	const struct view_request *request = maker->request;
	const struct run_set *today = &request->data->runs;
	const bool bills_any_run = rates_are_for_any_run(&request->tables->rates);

	VECTOR_EACH(run, &today->runs) {
		const bool is_billed =
			windows_meet(run_window(run), request->question->period.window) &&
			(bills_any_run || run_allocation(today, run)->share_count) &&
			filter_passes(&request->question->filter, FACET_CLUSTER,
				      run_label(today, run, FIELD_CLUSTER));

		if (is_billed || request->is_own_month)
			*VECTOR_PUSH(&maker->set->runs) = *run;
		if (is_billed)
			bill_run(maker, &maker->set->runs.items[maker->set->runs.count - 1]);
	}
}

/* In their order, so that they keep their numbers. */
static void copy_texts(struct intern *texts)
{
	const struct intern shared = *texts;

	*texts = (struct intern){ 0 };
	intern_add_all(texts, &shared);
}

void billed_view_make(struct dataset *view, const struct view_request *request,
		      struct billed_runs *billed)
{
	const struct dataset *data = request->data;
	SCOPED(intern) texts = { 0 };
	struct view_maker maker = {
		request,
		billed,
		&view->runs,
		BIT(FIELD_ACCOUNT) | rules_fields(&request->tables->rates) |
			(request->payer->is_label ? BIT(request->payer->label) : 0),
		account_tree_eras(&data->accounts, request->question->period.window),
		{ data, .tables = request->tables, .texts = &texts },
		memory_zeroed((size_t)data->runs.labels.count + 1, sizeof(struct alike)),
	};

	*view = *data;
	view->runs.runs.items = NULL;
	view->runs.runs.count = view->runs.runs.room = 0;
	copy_texts(&view->runs.labels);
	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		copy_texts(&view->runs.values[party_labels[i]]);
	take_runs(&maker);

	view->billed = request->payer->is_label ? NULL : billed;
	VECTOR_EACH(party, &billed->parties)
		for (size_t i = 1; i < party->turns.count; i++)
			*VECTOR_PUSH(&view->accounts.billed_moves) = party->turns.items[i].since;
	free(maker.eras.items);
	key_reader_release(&maker.reader);
	free(maker.alikes);
}

void billed_view_release(struct dataset *view)
{
	free(view->runs.runs.items);
	intern_release(&view->runs.labels);
	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		intern_release(&view->runs.values[party_labels[i]]);
	free(view->accounts.billed_moves.items);
}

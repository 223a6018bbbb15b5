/* Counting, with no plan and no report. */
#include "support/unit.h"

#include "ledger/count/tally.h"

/* 2025-03-01T00:00Z, a Saturday. The period is its first four days. */
#define MARCH INT64_C(1740787200)
#define AT(hours) (MARCH + (hours)*HOUR_S)

struct job {
	const char *user, *account, *state, *nodes;
	int ready, start, end; /* hours into March; a job that never started has no `start` */
	int a100, h100;
};

enum {
	NEVER = -1000
};

static const struct job jobs[] = {
	{ "ann", "physics", "COMPLETED", "n1", -4, -2, 3, 2, 0 },
	{ "ann", "optics", "FAILED", "n[1-2]", 20, 22, 26, 1, 2 },
	{ "bob", "optics", "COMPLETED", "n2", 40, 47, 49, 0, 4 },
	{ "", "art", "COMPLETED", "n3", 90, 90, 100, 1, 0 },
	{ "cat", "art", "CANCELLED", "", 10, NEVER, 15, 0, 8 },
};

struct site {
	struct dataset data;
	struct zone zone;
	struct question question;
	struct tables tables;
	struct conditions conditions;
	struct node_gpus nodes;
	struct intern texts;
	struct tally tally;
};

static void add_job(struct site *site, const struct job *job)
{
	struct run_set *set = &site->data.runs;
	struct holding holding = { 0 };
	struct run run = { set->runs.count + 1, .end = (uint32_t)AT(job->end),
			   .submit = (uint32_t)AT(job->ready),
			   .eligible = (uint32_t)AT(job->ready) };
	const int counts[] = { job->a100, job->h100 };
	struct error err;

	run.start = job->start == NEVER ? 0 : (uint32_t)AT(job->start);
	run.begin = run.start ? run.start : run.end;
	set->has_waiting_jobs |= !run.start;
	holding_add(&holding, span_of("a100"), RESOURCE_GPU, job->a100, &err);
	holding_add(&holding, span_of("h100"), RESOURCE_GPU, job->h100, &err);
	expect(run_set_add_allocation(set, BYTES_OF(counts), &holding, &run.allocation, &err) == 0,
	       "%s", err.text);
	run_set_label(set, &run, FIELD_USER, span_of(job->user));
	run_set_label(set, &run, FIELD_ACCOUNT, span_of(job->account));
	run_set_label(set, &run, FIELD_STATE, span_of(job->state));
	run_set_detail(set, &run, FIELD_NODES, span_of(job->nodes));
	*VECTOR_PUSH(&set->runs) = run;
}

static void add_account(struct site *site, const char *account, const char *parent,
			struct window window)
{
	account_tree_add(&site->data.accounts, span_of("lab"), span_of(account), span_of(parent),
			 window, window.until);
}

static void add_rate(struct site *site, const char *type, const char *rate, int64_t from)
{
	struct rules *rates = &site->tables.rates;
	struct rule rule = { .from = from, .line = rates->rules.count + 2 };
	struct error err;

	rates->path = "rates.csv";
	rule.selectors[FACET_GPU_TYPE] = intern_add_string(&rates->names, type);
	decimal_parse(span_of(rate), &rule.number);
	*VECTOR_PUSH(&rates->rules) = rule;
	expect(rules_index(rates, &err) == 0, "%s", err.text);
}

/* optics moves from science to arts at the end of the first day, when H100s also get dearer. */
static void site_begin(struct site *site, const struct job *list, size_t count)
{
	*site = (struct site){ .question = {
				       { { AT(0), AT(96) }, "" }, &site->zone, .now = AT(200) } };
	zone_add_era(&site->zone, 0, 0);
	dataset_add_source(&site->data, SOURCE_FILE, "jobs.txt");
	for (size_t i = 0; i < count; i++)
		add_job(site, &list[i]);
	add_account(site, "science", "root", site->question.period.window);
	add_account(site, "arts", "root", site->question.period.window);
	add_account(site, "physics", "science", site->question.period.window);
	add_account(site, "art", "arts", site->question.period.window);
	add_account(site, "optics", "science", (struct window){ AT(0), AT(24) });
	add_account(site, "optics", "arts", (struct window){ AT(24), AT(96) });
	add_rate(site, "", "0.125", ALWAYS);
	add_rate(site, "h100", "2", ALWAYS);
	add_rate(site, "h100", "3", AT(24));
	node_gpus_make(&site->nodes, &site->data, &site->question);
}

static void site_release(struct site *site)
{
	tally_release(&site->tally);
	VECTOR_EACH(condition, &site->conditions)
		intern_release(&condition->values);
	node_gpus_release(&site->nodes);
	tables_release(&site->tables);
	intern_release(&site->texts);
	zone_release(&site->zone);
	dataset_release(&site->data);
}

static struct tally_request request_by(struct site *site, const char *keys, unsigned needs)
{
	struct tally_request request = { .conditions = &site->conditions,
					 .tables = &site->tables,
					 .texts = &site->texts,
					 .nodes = &site->nodes,
					 .needs = needs };
	struct span rest = span_of(keys), name;

	while (span_split(&rest, ',', &name)) {
		char *copy = span_copy(name);

		request.keys.items[request.keys.count++] = key_named(copy);
		free(copy);
	}
	return request;
}

static void count(struct site *site, struct tally_request request)
{
	struct error err;

	tally_release(&site->tally);
	expect(tally_make(&site->tally, &site->data, &site->question, &request, &err) == 0, "%s",
	       err.text);
}

/* Each row as "KEYS HOURS/RUNS", and what else was asked for, in the order of the alphabet. */
static void describe(const struct tally *tally, struct buffer *out)
{
	struct buffer line = { 0 }, scratch = { 0 };
	struct intern lines = { 0 };

	VECTOR_EACH(row, &tally->rows) {
		buffer_reset(&line);
		for (size_t i = 0; i < tally->width; i++)
			buffer_printf(&line, "%s ", key_cell_text(&row->keys[i], &scratch));
		buffer_printf(&line, "%g/%" PRId64, cell_hours(row_held(row)).real, row->runs);
		if (tally->request.needs == TALLY_COSTS)
			buffer_printf(&line, " costs %" PRId64, row->cost);
		if (tally->request.needs == TALLY_WAITS)
			buffer_printf(&line, " waits %g left %" PRId64,
				      cell_hours(row->gpu_seconds[PIECE_WAITING]).real,
				      row->abandoned);
		intern_add(&lines, buffer_span(&line));
	}
	intern_list_sorted(&lines, out);
	intern_release(&lines);
	buffer_release(&line);
	buffer_release(&scratch);
}

static void rows_are_what_arithmetic_gives(void **state)
{
	static const struct {
		const char *why, *keys, *rows;
		unsigned needs;
		const char *where, *value;
		bool is_unclipped;
	} cases[] = {
		{ "clipped at both ends", "user", .rows = "ann 18/2, bob 8/1, unknown 6/1" },
		{ "the same from pieces", "user", "ann 18/2, bob 8/1, unknown 6/1",
		  .needs = TALLY_PIECES },
		{ "or whole", "user", "ann 22/2, bob 8/1, unknown 10/1", .is_unclipped = true },
		{ "a run of two types is in two rows", "gpu-type", .rows = "a100 16/3, h100 16/2" },
		{ "but has one size", "size", .rows = "1 6/1, 2 6/1, 3 12/1, 4 8/1" },
		{ "cut at midnight", "weekday", .rows = "Mon 4/1, Sat 12/2, Sun 10/2, Tue 6/1" },
		{ "cut where an account moves", "group", .rows = "arts 20/3, science 12/2" },
		{ "an odd GPU goes to the first node", "node", .rows = "n1 14/2, n2 12/2, n3 6/1" },
		{ "cut where a rate changes", "rate", .rows = "0.125 16/3, 2.00 4/1, 3.00 12/2" },
		{ "each row is rounded once", "user",
		  "ann 18/2 costs 2125, bob 8/1 costs 2400, unknown 6/1 costs 75",
		  .needs = TALLY_COSTS },
		{ "waiting is no use", "user",
		  "ann 18/2 waits 6 left 0, bob 8/1 waits 28 left 0, cat 0/0 waits 40 left 1, "
		  "unknown 6/1 waits 0 left 0",
		  .needs = TALLY_WAITS },
		{ "a condition on time", "user", "ann 6/1, bob 4/1", 0, "day",
		  .value = "2025-03-02" },
		{ "on a label", "account", "optics 12/1", 0, "state", .value = "FAILED" },
		{ "on the price", "user", "ann 4/1, bob 8/1", 0, "rate", .value = "3.00" },
		{ "on a node", "user", "ann 4/1, bob 8/1", 0, "node", .value = "n2" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct tally_request request;
		struct buffer got = { 0 };
		struct site site;

		site_begin(&site, jobs, ARRAY_LEN(jobs));
		if (cases[i].where) {
			site.conditions =
				(struct conditions){ { { .key = key_named(cases[i].where) } }, 1 };
			intern_add_string(&site.conditions.items->values, cases[i].value);
		}
		request = request_by(&site, cases[i].keys, cases[i].needs);
		request.is_unclipped = cases[i].is_unclipped;
		count(&site, request);
		describe(&site.tally, &got);
		expect(strcmp(buffer_string(&got), cases[i].rows) == 0, "%s: %s", cases[i].why,
		       buffer_string(&got));
		buffer_release(&got);
		site_release(&site);
	}
}

static void a_run_counts_once_in_the_others(void **state)
{
	struct site site;

	(void)state;
	site_begin(&site, jobs, ARRAY_LEN(jobs));
	count(&site, request_by(&site, "weekday", TALLY_COSTS | TALLY_FOLDING));
	VECTOR_EACH(row, &site.tally.rows)
		row->is_folded = strcmp(row->keys->text, "Tue") != 0;
	tally_fold(&site.tally);
	assert_int_equal(row_held(&site.tally.others), 26 * HOUR_S);
	assert_int_equal(site.tally.others.runs, 3);
	assert_int_equal(site.tally.others.cost, 2125 + 2400);
	assert_int_equal(site.tally.total.cost, 2125 + 2400 + 75);
	site_release(&site);
}

static void rows_are_found_by_their_text(void **state)
{
	char user[] = "ann", stranger[] = "dan", day[] = "Sun";
	const struct cell known[] = { cell_text(user), cell_text(day) };
	const struct cell unknown[] = { cell_text(stranger), cell_text(day) };
	struct site site;
	size_t rows;

	(void)state;
	site_begin(&site, jobs, ARRAY_LEN(jobs));
	count(&site, request_by(&site, "user,weekday", 0));
	rows = site.tally.rows.count;
	assert_int_equal(row_held(tally_find_row(&site.tally, known)), 6 * HOUR_S);
	assert_null(tally_find_row(&site.tally, unknown));
	tally_add_row(&site.tally, known, site.tally.steps.items);
	tally_add_row(&site.tally, unknown, site.tally.steps.items);
	assert_int_equal(site.tally.rows.count, rows + 1);
	assert_ptr_not_equal(tally_find_row(&site.tally, unknown)->keys->text, stranger);
	site_release(&site);
}

static void what_cannot_be_counted_is_refused(void **state)
{
	struct tally_request request;
	struct error err;
	struct site site;

	(void)state;
	site_begin(&site, jobs, ARRAY_LEN(jobs));
	site.data.sources.items->lacks = BIT(FIELD_QOS);
	request = request_by(&site, "qos", 0);
	assert_int_equal(tally_make(&site.tally, &site.data, &site.question, &request, &err), -1);
	assert_non_null(strstr(err.text, "jobs.txt: this report needs the QOS column"));

	tally_release(&site.tally);
	rules_release(&site.tables.rates);
	add_rate(&site, "a100", "1", ALWAYS);
	request = request_by(&site, "user", TALLY_COSTS);
	assert_int_equal(tally_make(&site.tally, &site.data, &site.question, &request, &err), -1);
	assert_non_null(strstr(err.text, "job 2 at 2025-03-01T22:00:00 (gpu_type h100"));
	site_release(&site);
}

static struct job random_job(uint64_t *seed)
{
	static const char *const accounts[] = { "physics", "optics", "art", "gone" };
	static const char *const nodes[] = { "n1", "n[1-2]", "n[2-8]" };
	struct job job = { .user = "ann", .state = "COMPLETED" };

	job.account = accounts[random_below(seed, ARRAY_LEN(accounts))];
	job.nodes = nodes[random_below(seed, ARRAY_LEN(nodes))];
	job.ready = job.start = (int)random_below(seed, 140) - 30;
	job.end = job.start + (int)random_below(seed, 60);
	job.a100 = (int)random_below(seed, 4);
	job.h100 = (int)random_below(seed, 9);
	return job;
}

static void any_keys_add_up_to_one_total(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 200; round++) {
		struct tally_request request;
		int64_t hours = 0, runs = 0, sum = 0;
		uint64_t seed = round;
		struct job list[20];
		struct site site;

		for (size_t i = 0; i < ARRAY_LEN(list); i++) {
			const struct job job = list[i] = random_job(&seed);
			int held = GREATER(LESSER(job.end, 96) - GREATER(job.start, 0), 0) *
				   (job.a100 + job.h100);

			hours += held;
			runs += held > 0;
		}
		site_begin(&site, list, ARRAY_LEN(list));
		request = request_by(&site, "user", round % 2 ? TALLY_PIECES : 0);
		for (size_t i = 1; key_at(i); i++)
			if (random_below(&seed, 8) == 0)
				request.keys.items[request.keys.count++] = key_at(i);
		count(&site, request);
		VECTOR_EACH(row, &site.tally.rows)
			sum += row_held(row);
		expect(sum == hours * HOUR_S && row_held(&site.tally.total) == sum &&
			       site.tally.total.runs == runs,
		       "seed %" PRIu64 ": %" PRId64 " seconds in %" PRId64 " runs", round, sum,
		       site.tally.total.runs);
		site_release(&site);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_what_arithmetic_gives),
		cmocka_unit_test(a_run_counts_once_in_the_others),
		cmocka_unit_test(rows_are_found_by_their_text),
		cmocka_unit_test(what_cannot_be_counted_is_refused),
		cmocka_unit_test(any_keys_add_up_to_one_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "cli/statements.h"

#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/ledger/statements.h"

enum {
	MOST_NAMES_LISTED = 10
};

/* A statement while one thread makes it. */
struct statement_slot {
	size_t row; /* of the whole report */
	struct statement statement;
	bool is_kept;
	struct warnings warnings;
	struct error err;
	int result;
};

struct statement_run {
	struct delivery *batch;
	const struct settings *settings;
	struct error *err;
	struct statement_maker *maker;
	VECTOR(size_t) rows;
	size_t next;
	struct statement_slot *slots;
	bool has_failed;
};

/* The names that --where gives for the key itself, in which %2C is a comma. */
static void list_statements(struct statement_run *run)
{
	const struct plan *plan = &run->settings->plan;
	const struct report *whole = &run->batch->request->report;
	SCOPED(intern) wanted = { 0 }, found = { 0 };
	SCOPED(buffer) decoded = { 0 };

	for (uint32_t id = 1; id <= plan->each_values.count; id++) {
		struct span given = intern_span(&plan->each_values, id);

		buffer_reset(&decoded);
		intern_add(&wanted, dump_decode(&decoded, given) ? buffer_span(&decoded) : given);
	}
	for (size_t row = 0; row < whole->row_count; row++) {
		const char *name = report_row(whole, row)->text;

		if (wanted.count && !intern_has(&wanted, name))
			continue;
		intern_add_string(&found, name);
		*VECTOR_PUSH(&run->rows) = row;
	}
	for (uint32_t id = 1; id <= wanted.count; id++)
		if (!intern_find(&found, intern_span(&wanted, id)))
			warnings_add(&run->batch->warnings, WARNING_FILTER_UNMATCHED, 1, "%s %s",
				     plan_each_name(plan), intern_string(&wanted, id));
}

static const char *with_name(const char *pattern, const char *name, struct buffer *text)
{
	if (!pattern)
		return NULL;
	addressing_add_text(text, pattern, name);
	return buffer_string(text);
}

static int compose(const struct statement_run *run, const struct report *report,
		   struct statement *statement, struct error *err)
{
	/* A plain report leaves {} as it is. */
	const char *name = statement->name ? statement->name : NAME_MARK;
	struct mail_options mail = run->settings->mail;
	SCOPED(buffer) subject = { 0 };

	statement->lacks_address = !addressing_add_recipients(
		&statement->recipients, &run->settings->contacts, &mail.recipients, name);
	mail.recipients = statement->recipients;
	mail.subject = with_name(mail.subject, name, &subject);
	if (run->batch->needs_messages && !report->has_none_over)
		return mail_compose(report, &mail, &statement->message, err);
	return 0;
}

static bool take_statement(void *context, size_t slot)
{
	struct statement_run *run = context;

	if (run->next == run->rows.count)
		return false;
	run->slots[slot].row = run->rows.items[run->next++];
	return true;
}

static void make_statement(void *context, size_t index)
{
	const struct statement_run *run = context;
	const struct delivery *batch = run->batch;
	struct statement_slot *slot = &run->slots[index];
	struct statement *statement = &slot->statement;
	SCOPED(buffer) title = { 0 }, note = { 0 };
	SCOPED(report) report = { 0 };

	*statement =
		(struct statement){ .name = report_row(&batch->request->report, slot->row)->text };
	slot->result = statement_build(run->maker, slot->row, &report, &slot->err);
	slot->is_kept = slot->result == 0 && !report.has_none_over;
	if (slot->is_kept) {
		slot->warnings = report.warnings;
		report.wording.title = with_name(report.wording.title, statement->name, &title);
		report.wording.note = with_name(report.wording.note, statement->name, &note);
		/* The command line may name others. */
		report.banner = batch->request->report.banner;
		report.banner.command = "gpuacct recent";
		if (batch->needs_text)
			run->settings->format->render(&report, &batch->options,
						      &statement->rendered);
		slot->result = compose(run, &report, statement, &slot->err);
	}
}

static bool commit_statement(void *context, size_t index)
{
	struct statement_run *run = context;
	const struct statement_slot *slot = &run->slots[index];
	struct warnings *warnings = &run->batch->warnings;

	if (slot->result < 0 && !run->has_failed) {
		*run->err = slot->err;
		run->has_failed = true;
	}
	if (slot->is_kept)
		*VECTOR_PUSH(&run->batch->statements) = slot->statement;
	/*
	 * Those about an inner key, such as a partition's capacity, are not in the whole report.
	 * That one name has no readings is no fault of the source.
	 */
	for (enum warning_code code = 0; code < WARNING_COUNT && slot->is_kept; code++)
		if (!warnings->of[code].count && code != WARNING_BUSY_UNKNOWN)
			warnings->of[code] = slot->warnings.of[code];
	return !run->has_failed;
}

static int check_addresses(const struct statement_run *run, struct error *err)
{
	const char *key = plan_each_name(&run->settings->plan);
	const char *table = run->settings->tables[TABLE_CONTACTS];
	SCOPED(buffer) names = { 0 };
	size_t count = 0;

	VECTOR_EACH(statement, &run->batch->statements)
		if (statement->lacks_address && count++ < MOST_NAMES_LISTED)
			buffer_printf(&names, "%s\"%.60s\"", names.len ? ", " : "",
				      statement->name);
	if (count > MOST_NAMES_LISTED)
		buffer_printf(&names, " and %zu more", count - MOST_NAMES_LISTED);
	if (count && table)
		error_set(err,
			  "no statement was sent: there is no address for %s %s; add a row for "
			  "each to %s",
			  key, names.data, table);
	else if (count)
		error_set(err,
			  "no statement was sent: -e makes no address of %s %s; list the addresses "
			  "with --contacts",
			  key, names.data);
	return count ? -1 : 0;
}

static int make_each(struct statement_run *run, struct error *err)
{
	const struct report_request *request = run->batch->request;
	const struct ordered_pool pool = { run, take_statement, make_statement, commit_statement };
	size_t threads = ordered_pool_threads();

	list_statements(run);
	run->maker = statement_maker_new(request->counted, &request->question, &run->settings->plan,
					 &request->report, err);
	if (!run->maker)
		return -1;
	run->slots = memory_zeroed(POOL_SLOTS(threads), sizeof(*run->slots));
	ordered_pool_run(&pool, threads);
	return run->has_failed ? -1 : check_addresses(run, err);
}

static int make_plain(struct statement_run *run, struct error *err)
{
	struct statement *statement = VECTOR_PUSH(&run->batch->statements);

	*statement = (struct statement){ .unrendered = &run->batch->request->report };
	return compose(run, statement->unrendered, statement, err);
}

int statements_make(struct delivery *batch, struct error *err)
{
	struct statement_run run = { batch, batch->request->settings, .err = err };
	int result = run.settings->plan.each ? make_each(&run, err) : make_plain(&run, err);

	free(run.rows.items);
	free(run.slots);
	statement_maker_free(run.maker);
	return result;
}

void statements_release(struct delivery *batch)
{
	VECTOR_EACH(statement, &batch->statements) {
		buffer_release(&statement->rendered);
		buffer_release(&statement->message);
		intern_release(&statement->recipients);
	}
	free(batch->statements.items);
}

#include "cli/statements.h"

#include "cli/addressing.h"
#include "cli/deliver.h"
#include "cli/outbox.h"
#include "cli/overwrite.h"
#include "gpuacct/base/file_batch.h"
#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/base/text.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/ledger/statements.h"

enum {
	MOST_NAMES_LISTED = 10
};

struct statement {
	size_t row; /* of the whole report */
	const char *name;
	bool is_kept, lacks_address;
	struct buffer rendered;
	struct letter letter;
};

/* A statement while one thread makes it. */
struct statement_slot {
	struct statement *statement;
	struct warnings warnings;
	struct error err;
	int result;
};

struct statement_run {
	const struct report_request *request;
	const struct settings *settings;
	struct render_options options;
	struct contacts contacts;
	struct statement_maker *maker;
	VECTOR(struct statement) statements;
	struct warnings warnings; /* in full, for standard error */

	struct statement_slot *slots;
	size_t next;
	struct error *err;
	bool has_failed;
};

int statements_check(const struct settings *settings, struct error *err)
{
	const struct tables *tables = &settings->plan.tables;
	const char *key = plan_each_name(&settings->plan);
	struct contacts contacts = { 0 };
	int result = 0;

	if (!key)
		return tables->contacts.path
			       ? error_usage(err,
					     "--contacts is for statements; give --each %s too",
					     tables->contact_key)
			       : 0;
	if (settings->output && !strstr(settings->output, NAME_MARK))
		return error_usage(
			err,
			"-o %s: each statement needs its own file; put {} where the %s's name goes",
			settings->output, key);
	if (!settings->output && !settings_have_mail(settings) && settings->format->keeps_series)
		return error_usage(
			err, "%s reports cannot follow one another; give -o with {}, or --by %s",
			settings->format->name, key);
	if (tables->contacts.path && strcmp(tables->contact_key, key) != 0)
		return error_usage(err, "%s has the addresses of each %s, but --each is by %s",
				   tables->contacts.path, tables->contact_key, key);
	if (tables->contacts.path)
		result = contacts_index(&contacts, &tables->contacts, err);
	contacts_release(&contacts);
	return result;
}

/* The names that --where gives for the key itself, in which %2C is a comma. */
static void list_statements(struct statement_run *run)
{
	const struct plan *plan = &run->settings->plan;
	const struct report *whole = &run->request->report;
	struct intern wanted = { 0 }, found = { 0 };
	struct buffer decoded = { 0 };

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
		*VECTOR_PUSH(&run->statements) = (struct statement){ row, .name = name };
	}
	for (uint32_t id = 1; id <= wanted.count; id++)
		if (!intern_find(&found, intern_span(&wanted, id)))
			warnings_add(&run->warnings, WARNING_FILTER_UNMATCHED, 1, "%s %s",
				     plan_each_name(plan), intern_string(&wanted, id));
	intern_release(&wanted);
	intern_release(&found);
	buffer_release(&decoded);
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
	struct mail_options mail = run->settings->mail;
	struct letter *letter = &statement->letter;
	struct buffer subject = { 0 };
	int result;

	letter->name = statement->name;
	statement->lacks_address = !addressing_add_recipients(&letter->recipients, &run->contacts,
							      &mail.recipients, statement->name);
	mail.recipients = letter->recipients;
	mail.subject = with_name(mail.subject, statement->name, &subject);
	result = mail_compose(report, &mail, &letter->message, err);
	buffer_release(&subject);
	return result;
}

static bool take_statement(void *context, size_t slot)
{
	struct statement_run *run = context;

	if (run->next == run->statements.count)
		return false;
	run->slots[slot].statement = &run->statements.items[run->next++];
	return true;
}

static void make_statement(void *context, size_t index)
{
	const struct statement_run *run = context;
	const struct settings *settings = run->settings;
	struct statement_slot *slot = &run->slots[index];
	struct statement *statement = slot->statement;
	struct buffer title = { 0 };
	struct report report;

	slot->result = statement_build(run->maker, statement->row, &report, &slot->err);
	statement->is_kept = slot->result == 0 && !report.has_none_over;
	if (statement->is_kept) {
		slot->warnings = report.warnings;
		report.wording.title = with_name(report.wording.title, statement->name, &title);
		/* The command line may name others. */
		report.banner = run->request->report.banner;
		report.banner.command = "gpuacct recent";
		if (settings->output || !settings_have_mail(settings) || settings->strict)
			settings->format->render(&report, &run->options, &statement->rendered);
		if (settings_have_mail(settings))
			slot->result = compose(run, &report, statement, &slot->err);
	}
	report_release(&report);
	buffer_release(&title);
}

static bool commit_statement(void *context, size_t index)
{
	struct statement_run *run = context;
	const struct statement_slot *slot = &run->slots[index];

	if (slot->result < 0 && !run->has_failed) {
		*run->err = slot->err;
		run->has_failed = true;
	}
	/*
	 * Those about an inner key, such as a partition's capacity, are not in the whole report.
	 * That one name has no readings is no fault of the source.
	 */
	for (enum warning_code code = 0; code < WARNING_COUNT && slot->statement->is_kept; code++)
		if (!run->warnings.of[code].count && code != WARNING_BUSY_UNKNOWN)
			run->warnings.of[code] = slot->warnings.of[code];
	return !run->has_failed;
}

static int check_addresses(const struct statement_run *run, struct error *err)
{
	const char *key = plan_each_name(&run->settings->plan);
	struct buffer names = { 0 };
	size_t count = 0;

	VECTOR_EACH(statement, &run->statements)
		if (statement->lacks_address && count++ < MOST_NAMES_LISTED)
			buffer_printf(&names, "%s\"%.60s\"", names.len ? ", " : "",
				      statement->name);
	if (count > MOST_NAMES_LISTED)
		buffer_printf(&names, " and %zu more", count - MOST_NAMES_LISTED);
	if (count && run->contacts.table)
		error_set(err,
			  "no statement was sent: there is no address for %s %s; add a row for "
			  "each to %s",
			  key, names.data, run->contacts.table->path);
	else if (count)
		error_set(err,
			  "no statement was sent: -e makes no address of %s %s; list the addresses "
			  "with --contacts",
			  key, names.data);
	buffer_release(&names);
	return count ? -1 : 0;
}

static int make_all(struct statement_run *run, struct error *err)
{
	const struct report_request *request = run->request;
	const struct plan *plan = &run->settings->plan;
	const struct ordered_pool pool = { run, take_statement, make_statement, commit_statement };
	size_t threads = ordered_pool_threads();

	if (plan->tables.contacts.path &&
	    contacts_index(&run->contacts, &plan->tables.contacts, err) < 0)
		return -1;
	list_statements(run);
	run->maker =
		statement_maker_new(&request->data, &request->question, plan, &request->report);
	run->slots = memory_zeroed(POOL_SLOTS(threads), sizeof(*run->slots));
	run->err = err;
	ordered_pool_run(&pool, threads);
	return run->has_failed ? -1 : check_addresses(run, err);
}

static int write_files(const struct statement_run *run, struct error *err)
{
	struct settings own = *run->settings;
	struct file_batch batch = { 0 };
	struct buffer path = { 0 };
	int result = 0;

	for (int is_writing = 0; is_writing < 2 && run->settings->output; is_writing++) {
		VECTOR_EACH(statement, &run->statements) {
			if (!statement->is_kept || result < 0)
				continue;
			buffer_reset(&path);
			addressing_add_path(&path, run->settings->output, statement->name);
			own.output = buffer_string(&path);
			result = is_writing ? file_batch_add(&batch, own.output,
							     buffer_span(&statement->rendered), err)
					    : overwrite_check(&own, err);
		}
	}
	if (result == 0)
		result = file_batch_commit(&batch, err);
	file_batch_release(&batch);
	buffer_release(&path);
	return result;
}

static int print_all(const struct statement_run *run, bool has_mail, struct error *err)
{
	const struct settings *settings = run->settings;
	const bool has_gaps = settings->format->render == render_text && !settings->no_header;
	struct buffer shown = { 0 };
	int result = 0;

	if (has_mail ? !settings->dry_run : settings->output != NULL)
		return 0;
	VECTOR_EACH(statement, &run->statements) {
		const bool is_first = shown.len == 0;

		if (!statement->is_kept || result < 0)
			continue;
		buffer_reset(&shown);
		if (has_mail) {
			mail_add_to_mbox(&shown, buffer_span(&statement->letter.message));
		} else {
			buffer_add_string(&shown, has_gaps && !is_first ? "\n" : "");
			buffer_add(&shown, buffer_span(&statement->rendered));
		}
		result = console_print(buffer_span(&shown), err);
	}
	buffer_release(&shown);
	return result;
}

static int write_dump(const struct statement_run *run, struct error *err)
{
	struct settings settings = *run->settings;
	struct report_request request = *run->request;

	settings.output = NULL;
	request.settings = &settings;
	return deliver_bytes(&request, span_of(""), span_of(""), err);
}

static int send_all(const struct statement_run *run)
{
	const struct plan *plan = &run->settings->plan;
	struct outbox outbox = { plan_each_name(plan),
				 .replaces_where = plan->each_values.count > 0 };
	int status;

	VECTOR_EACH(statement, &run->statements)
		if (statement->is_kept)
			*VECTOR_PUSH(&outbox.letters) = statement->letter;
	status = outbox_send(&outbox, &run->settings->mail);
	free(outbox.letters.items);
	return status;
}

static int deliver_all(struct statement_run *run)
{
	const struct settings *settings = run->settings;
	bool fails_strict, has_mail;
	struct error err;

	if (make_all(run, &err) < 0)
		return console_fail(&err);
	fails_strict = settings->strict && (warnings_met(&run->warnings) & ~settings->allowed);
	has_mail = settings_have_mail(settings) && !fails_strict;
	if (write_files(run, &err) < 0 || write_dump(run, &err) < 0 ||
	    print_all(run, has_mail, &err) < 0)
		return console_fail(&err);
	console_warn(&run->warnings, ~settings->allowed);
	if (fails_strict && settings_have_mail(settings))
		console_notice(
			"nothing was mailed, because of --strict; --allow accepts a warning");
	if (fails_strict)
		return STATUS_FINDINGS;
	return has_mail && !settings->dry_run ? send_all(run) : STATUS_DONE;
}

int statements_deliver(const struct report_request *request)
{
	struct statement_run run = { request, request->settings, deliver_options(request->settings),
				     .warnings = request->report.warnings };
	int status;

	run.options.is_one_line = !request->settings->output;
	status = deliver_all(&run);
	VECTOR_EACH(statement, &run.statements) {
		buffer_release(&statement->rendered);
		buffer_release(&statement->letter.message);
		intern_release(&statement->letter.recipients);
	}
	free(run.statements.items);
	free(run.slots);
	statement_maker_free(run.maker);
	contacts_release(&run.contacts);
	return status;
}

/* The option tables that the reporting commands share. */
#include "cli/option_tables.h"

#include <pwd.h>
#include <unistd.h>

#include "cli/completion.h"
#include "cli/options.h"
#include "gpuacct/base/duration.h"
#include "gpuacct/base/text.h"

#define LONGEST_TIMEOUT_S (INT32_MAX / 100)
#define LONGEST_CURRENCY 16

void add_bit(void *bits, size_t index)
{
	*(unsigned *)bits |= BIT(index);
}

static void add_key(void *plan, size_t index)
{
	plan_add_key(plan, index);
}

static int take_condition(void *plan, const char *text, struct error *err)
{
	return plan_add_condition(plan, text, err);
}

static int take_threshold(void *plan, const char *text, struct error *err)
{
	return plan_set_threshold(plan, text, err);
}

static int take_column(void *name, const char *value, struct error *err)
{
	*(struct span *)name = span_of(value);
	return take_text(&value, value, err);
}

static void set_each(void *plan, size_t index)
{
	plan_set_each(plan, index);
}

static void set_format(void *format, size_t index)
{
	*(const struct format **)format = format_at(index);
}

CHOICE_LIST(plain_format_at, "text", "json")

void set_plain_format(void *format, size_t index)
{
	*(const struct format **)format = format_for_path(index ? ".json" : "");
}

int plain_format_for_path(const struct format **format, const char *path, struct error *err)
{
	*format = format_for_path(path ? path : "");
	if (choice_find(plain_format_at, PLAIN_FORMAT_NOUN, span_of((*format)->name), err) < 0)
		return error_prefix(err, "-o %s", path);
	return 0;
}

static int take_label(void *labels, const char *text, struct error *err)
{
	return series_labels_add(labels, text, err);
}

int take_path(void *paths, const char *path, struct error *err)
{
	return take_text(VECTOR_PUSH((struct path_list *)paths), path, err);
}

/* POSIX counts westwards, so UTC+1 would be an hour behind. */
static int take_zone(void *zone, const char *name, struct error *err)
{
	struct span offset = span_of(name);

	if ((span_skip(&offset, "UTC") || span_skip(&offset, "GMT")) &&
	    strpbrk(offset.ptr, "123456789"))
		return error_usage(err,
				   "\"%.80s\" means the opposite of what it seems to; give a name "
				   "such as Europe/Madrid",
				   name);
	return take_text(zone, name, err);
}

static int take_month(void *month, const char *value, struct error *err)
{
	int64_t number = calendar_month_named(span_of(value));

	if (!number && (!span_to_number(span_of(value), &number) || number < 1 || number > 12))
		return error_usage(err, "\"%.80s\" is not a month; give 1 to 12, or its name",
				   value);
	*(int *)month = (int)number;
	return 0;
}

static int take_timeout(void *seconds, const char *value, struct error *err)
{
	int64_t ns;

	if (!duration_parse_seconds(span_of(value), &ns) || ns == 0 ||
	    ns > LONGEST_TIMEOUT_S * SECOND_NS)
		return error_usage(
			err, "\"%.80s\" is not a number of seconds, above 0 and under a few months",
			value);
	*(int *)seconds = (int)((ns + SECOND_NS - 1) / SECOND_NS);
	return 0;
}

static void set_level(void *level, size_t index)
{
	*(enum log_level *)level = (enum log_level)index;
}

static int take_line_of_text(void *string, const char *value, struct error *err)
{
	if (text_has_control(span_of(value)))
		return error_usage(
			err, "\"%.*s\" has a line break or another control character; take it out",
			SPAN_SHOWN(span_of(value)));
	return take_text(string, value, err);
}

/* The currency stands beside every sum, where a digit would pass for part of it. */
static int take_currency(void *currency, const char *value, struct error *err)
{
	if (strlen(value) > LONGEST_CURRENCY || strpbrk(value, "0123456789"))
		return error_usage(err,
				   "\"%.*s\" is no currency; give a sign or a code, such as EUR",
				   SPAN_SHOWN(span_of(value)));
	return take_line_of_text(currency, value, err);
}

static int take_recipients(void *mail, const char *list, struct error *err)
{
	return mail_add_recipients(mail, list, err);
}

static int take_sender(void *from, const char *value, struct error *err)
{
	return mail_check_sender(value, err) < 0 ? -1 : take_text(from, value, err);
}

static int take_reply_to(void *reply_to, const char *value, struct error *err)
{
	return mail_check_reply_to(value, err) < 0 ? -1 : take_text(reply_to, value, err);
}

static int take_caller(void *users, const char *value, struct error *err)
{
	const struct passwd *caller = getpwuid(geteuid());

	(void)value;
	if (!caller)
		return error_usage(err, "user %u has no name here; give -u", (unsigned)geteuid());
	intern_add_string(users, caller->pw_name);
	return 0;
}

static const struct option_row period_rows[] = {
	{ "since", 0, "TIME", "instead of PERIOD: 2025-03-03[T08:00] or @EPOCH", take_text,
	  .at = SETTING(since), .is_rare = true },
	{ "until", 0, "TIME", "where --since ends, not included (now)", take_text,
	  .at = SETTING(until), .is_rare = true },
	{ "year-starts", 0, "MONTH", "the first month of the fiscal year", take_month,
	  .at = SETTING(year_starts), .is_rare = true },
};

static const struct option_row time_rows[] = {
	{ "tz", 0, "ZONE", "the time zone (the dumps', else the local one)", take_zone,
	  .at = SETTING(zone), .is_rare = true },
	{ "now", 0, "TIME", "stand in for the clock, to redo a missed run", take_text,
	  .at = SETTING(now), .is_rare = true },
	{ "timeout", 0, "SECONDS", "how long each command may take (600)", take_timeout,
	  .at = SETTING(timeout_s), .is_rare = true },
};

static const struct option_row filter_rows[] = {
	{ "partition", 'p', "LIST", "only these partitions", take_names,
	  .at = SETTING(names[FACET_PARTITION]) },
	{ "clusters", 'M', "LIST", "these clusters, or all", take_names,
	  .at = SETTING(names[FACET_CLUSTER]), .is_rare = true },
	{ "account", 'A', "LIST", "only these accounts and their sub-accounts", take_names,
	  .at = SETTING(names[FACET_ACCOUNT]) },
	{ "user", 'u', "LIST", "only these users", take_names, .at = SETTING(names[FACET_USER]) },
	{ "me", 0, NULL, "-u with your own name", take_caller, .at = SETTING(names[FACET_USER]),
	  .is_rare = true },
	{ "qos", 0, "LIST", "these qualities of service", take_names,
	  .at = SETTING(names[FACET_QOS]), .is_rare = true },
	{ "gpu-type", 0, "LIST", "these types of GPU", take_names,
	  .at = SETTING(names[FACET_GPU_TYPE]), .is_rare = true },
};

static const struct option_row source_rows[] = {
	{ "read", 'r', "PATH", "read a dump, a folder or -, not Slurm; repeats", take_path,
	  .at = SETTING(paths) },
	{ "write", 'w', "FILE", "save a dump, compressed if .gz, .zst or .xz", take_text,
	  .at = SETTING(dump), .is_rare = true },
	{ "replace", 0, NULL, "let -w replace a dump with one that has less", take_flag,
	  .at = SETTING(replace), .is_rare = true },
	{ "archive", 0, "DIR", "read an archive, and ask Slurm only for what it lacks", take_text,
	  .at = SETTING(archive), .is_rare = true },
	{ "cache", 0, "DIR", "keep Slurm's answers here (GPUACCT_CACHE)", take_text,
	  .at = SETTING(cache), .is_rare = true },
	{ "refresh", 0, NULL, "ask Slurm again, and renew the cache", take_flag,
	  .at = SETTING(refresh), .is_rare = true },
	{ "gpus", 'g', "N", "the number of GPUs", take_count, .at = SETTING(gpus),
	  .alias = "n_gpus", .is_rare = true },
	{ "sinfo", 0, "FILE", "count the GPUs in saved sinfo output", take_text,
	  .at = SETTING(sinfo), .is_rare = true },
	{ "capacity", 0, "FILE", "take the number of GPUs from a table", take_text,
	  .at = SETTING(tables[TABLE_CAPACITY]), .is_rare = true },
};

static const struct option_row busy_rows[] = {
	{ "busy-from", 0, "SOURCE", "Prometheus's URL, or the folder of gpuacct record", take_text,
	  .at = SETTING(busy.from), .is_rare = true },
	{ "token-file", 0, "FILE", "a bearer token for Prometheus", take_text,
	  .at = SETTING(busy.token_file), .is_rare = true },
	{ "ca-file", 0, "FILE", "the certificate authority to trust for it", take_text,
	  .at = SETTING(busy.ca_file), .is_rare = true },
};

static const struct option_row foreign_rows[] = {
	{ "columns", 0, "LIST", "sacct's fields, for a file with no header", take_text,
	  .at = SETTING(columns), .is_rare = true },
	{ "delimiter", 0, "TEXT", "what separates the fields", take_text, .at = SETTING(delimiter),
	  .is_rare = true },
	{ "dump-tz", 0, "ZONE", "the zone of its local times (as --tz)", take_zone,
	  .at = SETTING(dump_zone), .is_rare = true },
	{ "skip-bad-rows", 0, NULL, "warn of unreadable rows instead of failing", take_flag,
	  .at = SETTING(skip_bad_rows), .is_rare = true },
};

static const struct option_row breakdown_rows[] = {
	{ "by", 0, "LIST", "rows", .at = SETTING(plan), key_name_at, "key", add_key },
	{ "each", 0, "KEY", "a report, named {}, for each", .at = SETTING(plan), each_key_at,
	  "key for statements", set_each },
	{ "show", 0, "LIST", "add", .at = SETTING(plan.measures), measure_name_at, "measure",
	  add_bit },
	{ "top", 0, "N", "the N largest rows, and the rest as one", take_count,
	  .at = SETTING(plan.top) },
	{ "where", 0, "KEY=LIST", "count only these values of a key, or of job", take_condition,
	  .at = SETTING(plan), .is_rare = true },
	{ "sort", 0, "COLUMN", "largest first, or in a key's order", take_column,
	  .at = SETTING(plan.sort.name), .is_rare = true },
	{ "over", 0, "COLUMN=N", "fold the rows under N; if all are, mail nothing", take_threshold,
	  .at = SETTING(plan), .is_rare = true },
	{ "compare", 0, NULL, "set against the period before", take_flag,
	  .at = SETTING(plan.compares), .is_rare = true },
	{ "compare-with", 0, "PERIOD", "set against this period", take_text,
	  .at = SETTING(compare_with), .is_rare = true },
	{ "groups", 0, "FILE", "take --by group from a table", take_text,
	  .at = SETTING(tables[TABLE_GROUPS]), .is_rare = true },
	{ "weights", 0, "FILE", "weigh each type of GPU by a table", take_text,
	  .at = SETTING(tables[TABLE_WEIGHTS]), .is_rare = true },
};

static const struct option_row price_rows[] = {
	{ "rates", 0, "FILE", "charge by a table of rates", take_text,
	  .at = SETTING(tables[TABLE_RATES]) },
	{ "currency", 0, "TEXT", "what the charges are in (the rates' sign)", take_currency,
	  .at = SETTING(plan.wording.currency), .is_rare = true },
	{ "budgets", 0, "FILE", "compare with a table of allowances", take_text,
	  .at = SETTING(tables[TABLE_BUDGETS]), .is_rare = true },
};

static const struct option_row bill_rows[] = {
	{ "adjustments", 0, "FILE", "add a table's charges and credits to what is due", take_text,
	  .at = SETTING(tables[TABLE_ADJUSTMENTS]), .is_rare = true },
	{ "journal", 0, "DIR", "the closed months, which never change", take_text,
	  .at = SETTING(journal), .is_rare = true },
	{ "close", 0, NULL, "write the month's bills to the journal", take_flag,
	  .at = SETTING(closes), .is_rare = true },
};

static const struct option_row output_rows[] = {
	{ "format", 'f', "NAME", "one of", .at = SETTING(format), format_name_at, "format",
	  set_format },
	{ "output", 'o', "FILE", "write here, in the format of its extension", take_text,
	  .at = SETTING(output) },
	{ "title", 0, "TEXT", "head the report and its subject with this", take_line_of_text,
	  .at = SETTING(plan.wording.title), .is_rare = true },
	{ "note", 0, "TEXT", "a paragraph for the reader", take_text,
	  .at = SETTING(plan.wording.note), .is_rare = true },
	{ "no-header", 0, NULL, "print only the rows", take_flag, .at = SETTING(no_header),
	  .is_rare = true },
	{ "prometheus-label", 0, "NAME=VALUE", "put this on every series; repeats", take_label,
	  .at = SETTING(labels), .is_rare = true },
	{ "strict", 0, NULL, "on a warning, mail nothing and exit with 3", take_flag,
	  .at = SETTING(strict), .is_rare = true },
	{ "allow", 0, "CODES", "accept these warnings in silence", .at = SETTING(allowed),
	  warning_code_at, "warning", add_bit, .hides_choices = true, .is_rare = true },
};

static const struct option_row mail_rows[] = {
	{ "email", 'e', "LIST", "mail the report to these addresses", take_recipients,
	  .at = SETTING(mail) },
	{ "contacts", 0, "FILE", "mail each report of --each to its addresses in a table",
	  take_text, .at = SETTING(tables[TABLE_CONTACTS]), .is_rare = true },
	{ "subject", 's', "TEXT", "the subject (the chief figure and the period)",
	  take_line_of_text, .at = SETTING(mail.subject), .is_rare = true },
	{ "from", 0, "ADDRESS", "the sender, which may be 'Name <address>'", take_sender,
	  .at = SETTING(mail.from), .is_rare = true },
	{ "reply-to", 0, "ADDRESS", "where replies go", take_reply_to, .at = SETTING(mail.reply_to),
	  .is_rare = true },
	{ "sendmail", 0, "PATH", "the program that sends it", take_text,
	  .at = SETTING(mail.sendmail), .is_rare = true },
	{ "dry-run", 0, NULL, "print the message, and send nothing", take_flag,
	  .at = SETTING(dry_run), .is_rare = true },
};

static const struct option_row general_rows[] = {
	{ "log-level", 'l', "LEVEL", "what to say", .at = SETTING(log_level), log_level_at, "level",
	  set_level, .is_rare = true },
	{ "help", 'h', NULL, "show this help", take_flag, SETTING(help), .is_rare = true },
	{ "version", 0, NULL, "show the version", take_flag, .at = SETTING(version),
	  .is_rare = true },
	{ "completion", 0, "SHELL", "print a completion script", .at = SETTING(completion),
	  shell_name_at, "shell", set_shell, .is_rare = true },
};

const struct option_group general_options = OPTION_GROUP("General", general_rows);
const struct option_group period_options = OPTION_GROUP(NULL, period_rows);
const struct option_group time_options = OPTION_GROUP("Time", time_rows);
const struct option_group filter_options = OPTION_GROUP("Filters", filter_rows);
const struct option_group source_options = OPTION_GROUP("Sources", source_rows);
const struct option_group busy_options = OPTION_GROUP(NULL, busy_rows);
const struct option_group foreign_options = OPTION_GROUP("Old files", foreign_rows);
const struct option_group breakdown_options = OPTION_GROUP("Rows", breakdown_rows);
const struct option_group price_options = OPTION_GROUP("Money", price_rows);
const struct option_group bill_options = OPTION_GROUP(NULL, bill_rows);
const struct option_group output_options = OPTION_GROUP("Output", output_rows);
const struct option_group mail_options = OPTION_GROUP("Mail", mail_rows);

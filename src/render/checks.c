#include "gpuacct/render/checks.h"

#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/render/json_writer.h"

static const char *const verdict_names[] = {
	[VERDICT_PASSED] = "passed",
	[VERDICT_FOUND] = "found",
	[VERDICT_SKIPPED] = "skipped",
};

static void add_detail(struct buffer *out, const char *lead, const char *text)
{
	buffer_printf(out, "%13s%s", "", lead);
	text_add_printable(out, span_of(text));
	buffer_add_byte(out, '\n');
}

static void add_check(struct buffer *out, const struct check *check)
{
	buffer_printf(out, "  %-9s%-*s", verdict_names[check->verdict],
		      check->message.len ? (int)GREATER(strlen(check->code) + 2, 18) : 0,
		      check->code);
	text_add_printable(out, buffer_span(&check->message));
	buffer_add_string(out, check->verdict == VERDICT_FOUND && check->is_allowed ? " (allowed)\n"
										    : "\n");
	if (check->verdict != VERDICT_FOUND)
		return;

	for (uint32_t id = 1; id <= check->examples.count; id++)
		add_detail(out, "example:  ", intern_string(&check->examples, id));
	if (check->count > check->examples.count)
		buffer_printf(out, "%23sand %" PRId64 " more\n", "",
			      check->count - check->examples.count);
	if (check->gpu_seconds < 0)
		add_detail(out, "at stake: ", "GPU-hours that cannot be counted from here");
	else
		buffer_printf(out, "%13sat stake: %.2f GPU-hours\n", "",
			      cell_hours(check->gpu_seconds).real);
	add_detail(out, "remedy:   ", check->remedy);
}

static const char *summed_up(const struct checklist *list)
{
	if (checklist_count(list, VERDICT_FOUND))
		return "Not all is well";
	return list->checks[CHECK_SREPORT].verdict == VERDICT_SKIPPED
		       ? "All seems well, without sreport"
		       : "All is well";
}

void checks_add_text(const struct checklist *list, bool is_brief, struct buffer *out)
{
	buffer_add_string(out, "GPU Accounting Check for ");
	text_add_printable(out, span_of(list->report->period.label));
	buffer_add_string(out, "\n\n");
	for (size_t i = 0; i < CHECK_COUNT; i++)
		if (!is_brief || i == CHECK_SREPORT ||
		    (list->checks[i].verdict != VERDICT_SKIPPED && list->checks[i].message.len))
			add_check(out, &list->checks[i]);
	buffer_printf(out, "\n%s. Findings: %zu. Passed: %zu. Skipped: %zu.\n", summed_up(list),
		      checklist_count(list, VERDICT_FOUND), checklist_count(list, VERDICT_PASSED),
		      checklist_count(list, VERDICT_SKIPPED));
}

static void put_check(struct json_writer *json, const struct check *check)
{
	bool has_stake = check->verdict == VERDICT_FOUND && check->gpu_seconds >= 0;

	json_open_object(json, NULL);
	json_put_text(json, "code", check->code);
	json_put_text(json, "status", verdict_names[check->verdict]);
	json_put_text(json, "message", check->message.len ? buffer_string(&check->message) : NULL);
	json_put_integer(json, "count", check->count);
	json_open_array(json, "examples");
	for (uint32_t id = 1; id <= check->examples.count; id++)
		json_put_text(json, NULL, intern_string(&check->examples, id));
	json_close_array(json);
	json_put_cell(json, "gpu_seconds",
		      has_stake ? cell_integer(check->gpu_seconds) : (struct cell){ 0 });
	json_put_cell(json, "gpu_hours",
		      has_stake ? cell_hours(check->gpu_seconds) : (struct cell){ 0 });
	json_put_text(json, "remedy", check->remedy);
	json_put_bool(json, "allowed", check->is_allowed);
	json_close_object(json);
}

void checks_add_json(const struct checklist *list, struct buffer *out)
{
	struct json_writer json = { .out = out };

	json_open_object(&json, NULL);
	json_put_integer(&json, "schema", 1);
	json_put_period(&json, &list->report->period, list->report->zone);
	json_put_integer(&json, "findings", (int64_t)checklist_count(list, VERDICT_FOUND));
	json_open_array(&json, "checks");
	for (size_t i = 0; i < CHECK_COUNT; i++)
		put_check(&json, &list->checks[i]);
	json_close_array(&json);
	json_put_warnings(&json, &list->report->warnings);
	json_close_object(&json);
}

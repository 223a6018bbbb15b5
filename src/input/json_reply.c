#include "gpuacct/input/json_reply.h"

#define NOTHING_FOUND 9003

bool json_reply_begins(struct span text)
{
	struct span key;

	return json_begins(text, &key) && (span_is(key, "jobs") || span_is(key, "meta") ||
					   span_is(key, "errors") || span_is(key, "warnings"));
}

/* Up to 22.05, a period with no jobs is an error. No accounts or no TRES is a real one. */
static bool is_empty_answer(const json_t *error)
{
	struct span source = json_span(json_at(error, "source"));

	return json_number_value(json_at(error, "error_number")) == NOTHING_FOUND &&
	       (source.len == 0 || span_contains(source, "jobs"));
}

static int check_errors(struct json_scanner *scanner, struct error *err)
{
	size_t line = scanner->line;
	json_t *errors = json_scan_value(scanner, err);
	const json_t *failure = json_is_array(errors) || json_is_null(errors) ? NULL : errors;
	int result = errors ? 0 : -1;

	for (size_t i = 0; !failure && i < json_array_size(errors); i++)
		if (!is_empty_answer(json_array_get(errors, i)))
			failure = json_array_get(errors, i);
	if (failure) {
		struct span cause =
			json_span(json_is_object(failure) ? json_at(failure, "error") : failure);
		struct span detail = json_span(json_at(failure, "description"));

		result = error_set(err,
				   "%s:%zu: the query failed when this was saved: \"%.*s%s%.*s\"; "
				   "save it again",
				   scanner->input->name, line, SPAN_SHOWN(cause),
				   cause.len && detail.len ? ": " : "", SPAN_SHOWN(detail));
	}
	json_decref(errors);
	return result;
}

static int read_list(struct json_scanner *scanner, const struct json_list *list, void *context,
		     struct error *err)
{
	int result = json_scan_enter(scanner, '[', err);

	while (result == 0 && (result = json_scan_next(scanner, '[', err)) > 0) {
		size_t line = scanner->line;
		json_t *item = json_scan_object(scanner, list->is_wanted, err);

		if (!item)
			return -1;
		result = list->add(context, item, line, err) < 0
				 ? error_prefix(err, "%s:%zu", scanner->input->name, line)
				 : 0;
		json_decref(item);
	}
	return result;
}

static int lacks_list(const struct json_scanner *scanner, size_t line,
		      const struct json_list *lists, struct error *err)
{
	return error_set(err,
			 "%s:%zu: this JSON has no member \"%s\"; give all that Slurm's command "
			 "printed with --json, unchanged",
			 scanner->input->name, line, lists->name);
}

int json_reply_read(struct json_scanner *scanner, const struct json_list *lists, void *context,
		    json_t **meta, struct error *err)
{
	const size_t line = scanner->line;
	bool has_list = false;
	int result = 0;

	*meta = NULL;
	if (json_scan_enter(scanner, '{', err) < 0)
		return scanner->input->has_failed ? -1 : lacks_list(scanner, line, lists, err);
	while (result == 0 && (result = json_scan_next(scanner, '{', err)) > 0) {
		struct span key = buffer_span(&scanner->key);
		const struct json_list *list = lists;

		while (list->name && !span_is(key, list->name))
			list++;
		has_list |= list->name != NULL;
		if (list->name) {
			result = read_list(scanner, list, context, err);
		} else if (span_is(key, "errors")) {
			result = check_errors(scanner, err);
		} else if (span_is(key, "meta") && !*meta) {
			*meta = json_scan_value(scanner, err);
			result = *meta ? 0 : -1;
		} else {
			result = json_scan_skip(scanner, err);
		}
	}
	return result == 0 && !has_list ? lacks_list(scanner, line, lists, err) : result;
}

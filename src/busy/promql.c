#include "busy/promql.h"

#include <inttypes.h>

bool promql_point(const json_t *series, size_t index, struct point *point)
{
	const json_t *pair = json_array_get(json_object_get(series, "values"), index);
	const char *value = json_string_value(json_array_get(pair, 1));
	char *end;

	if (!value || !json_is_number(json_array_get(pair, 0)))
		return false;
	*point = (struct point){ json_number_value(json_array_get(pair, 0)), strtod(value, &end) };
	return *value && !*end;
}

const char *promql_label(const json_t *series, const char *name)
{
	const char *value =
		json_string_value(json_object_get(json_object_get(series, "metric"), name));

	return value ? value : "";
}

static bool is_matrix(const json_t *result)
{
	for (size_t i = 0; i < json_array_size(result); i++) {
		const json_t *series = json_array_get(result, i);
		const json_t *values = json_object_get(series, "values");
		struct point point;

		if (!json_is_array(values))
			return false;
		for (size_t at = 0; at < json_array_size(values); at++)
			if (!promql_point(series, at, &point))
				return false;
	}
	return json_is_array(result);
}

/*
 * Thanos and a remote read say in `warnings` that a store is down; VictoriaMetrics in `isPartial`.
 */
static int check_reply(const struct promql *promql, const json_t *reply, struct error *err)
{
	const json_t *warning = json_array_get(json_object_get(reply, "warnings"), 0);
	const struct span words = http_quotable(promql->http, json_span(warning));

	if (warning || json_is_true(json_object_get(reply, "isPartial")))
		return error_set(err, "it answers only in part%s%.*s; try again when it is whole",
				 words.len ? ": " : "", SPAN_SHOWN(words));
	if (!span_is(json_span(json_object_get(reply, "status")), "success") ||
	    !is_matrix(json_at(reply, "data.result")))
		return error_set(err, "its reply is cut short, or is not Prometheus's; check the "
				      "address");
	return 0;
}

static int ask(struct promql *promql, struct buffer *path, struct error *err)
{
	SCOPED(buffer) body = { 0 };
	json_t *reply = NULL;
	int result;

	/* Thanos may otherwise answer from aggregates, which it passes off as samples. */
	buffer_add_string(path, "&max_source_resolution=0s&query=");
	for (const char *at = buffer_string(&promql->query); *at; at++)
		if (is_letter(*at) || is_digit(*at) || *at == '_')
			buffer_add_byte(path, *at);
		else
			buffer_printf(path, "%%%02X", (unsigned char)*at);
	buffer_reset(&promql->query);
	json_decref(promql->series);
	promql->series = NULL;

	result = promql->get(promql->context, path->data, &body, err);
	if (result == 0) {
		reply = json_loadb(buffer_string(&body), body.len, JSON_DECODE_INT_AS_REAL, NULL);
		result = check_reply(promql, reply, err);
	}
	if (result == 0)
		promql->series = json_incref(json_at(reply, "data.result"));
	json_decref(reply);
	buffer_release(path);
	return result;
}

int promql_ask_range(struct promql *promql, struct window window, int64_t step_s, struct error *err)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "/api/v1/query_range?start=%" PRId64 "&end=%" PRId64 "&step=%" PRId64,
		      window.since + step_s, window.until, step_s);
	return ask(promql, &path, err);
}

int promql_ask_at(struct promql *promql, int64_t instant, struct error *err)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "/api/v1/query?time=%" PRId64, instant);
	return ask(promql, &path, err);
}

void promql_release(struct promql *promql)
{
	buffer_release(&promql->query);
	json_decref(promql->series);
	promql->series = NULL;
}

/* Prometheus's HTTP API, for queries whose result is a matrix. */
#pragma once

#include "gpuacct/base/period.h"
#include "gpuacct/input/http.h"
#include "gpuacct/input/json_scan.h"

/* `path` follows the server's address. The reply replaces `body`. */
typedef int page_getter(void *context, const char *path, struct buffer *body, struct error *err);

/* Set the first three, and zero the rest. */
struct promql {
	page_getter *get;
	void *context;
	const struct http *http; /* that `get` uses, if any */
	struct buffer query;	 /* the caller writes it, and asking empties it */
	json_t *series;		 /* of the last reply: an array */
};

/* At the end of each step of a window. A reply that is partial is an error. */
int promql_ask_range(struct promql *promql, struct window window, int64_t step_s,
		     struct error *err);
int promql_ask_at(struct promql *promql, int64_t instant, struct error *err);

struct point {
	double time, value; /* the value may be NAN or infinite */
};

/* False past the last point of a series. */
bool promql_point(const json_t *series, size_t index, struct point *point);

/* "" if the series lacks it. */
const char *promql_label(const json_t *series, const char *name);

void promql_release(struct promql *promql);

/* The connection to a Prometheus server. */
#pragma once

#include "gpuacct/busy/busy_source.h"
#include "gpuacct/input/http.h"
#include "gpuacct/input/token.h"
#include "gpuacct/input/url.h"

struct busy_server {
	char url[URL_ROOM], shown[URL_ROOM]; /* the second has no password */
	struct token token;
	struct http *http;
	int64_t timeout_ms;
};

/* Connects to nothing yet. NULL on failure. */
struct busy_server *server_open(const struct busy_options *options, struct error *err);

/* A page_getter. Any status but 200 is an error. */
int server_get(void *context, const char *path, struct buffer *body, struct error *err);

/* Accepts NULL. */
void server_close(struct busy_server *server);

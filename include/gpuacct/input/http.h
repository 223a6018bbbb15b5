/* GET requests to one server. A redirect is never followed, so the token goes nowhere else. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/error.h"
#include "gpuacct/input/token.h"

#define LARGEST_REPLY ((size_t)64 << 20)

struct http_options {
	const char *ca_file; /* or a folder, or NULL for the system's authorities */
	bool avoids_proxy, reads_netrc;
	const char *if_not_http, *if_no_server; /* what to do then */
};

struct http;

/* NULL on failure. */
struct http *http_open(const struct http_options *options, struct error *err);

/* Send a bearer token from now on. Call it at most once. */
void http_set_token(struct http *http, const char *token);

/* Returns the status of the reply, whose body replaces `body`, or -1 if there was none. */
int http_get(struct http *http, const char *url, int64_t timeout_ms, struct buffer *body,
	     struct error *err);

/* A reply's words, or a note in their place once credentials were sent. Accepts NULL. */
struct span http_quotable(const struct http *http, struct span words);

/* The words in which one kind of server differs from another. */
struct http_wording {
	const char *token_owner; /* "server" */
	const char *refusal, *if_no_token, *if_no_page;
};

/* Returns -1 for a status that speaks for itself, and 0 if only the reply can say what is wrong. */
int http_explain_status(int status, const struct token *token, const struct http_wording *wording,
			struct error *err);

/* Accepts NULL. */
void http_close(struct http *http);

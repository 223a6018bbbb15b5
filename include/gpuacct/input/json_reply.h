/* What a command prints with --json: one long list, between `meta` and `errors` in any order. */
#pragma once

#include "gpuacct/input/json_scan.h"

struct json_list {
	const char *name;
	json_key_filter *is_wanted;
	/* Take in an item, which began on `line`. */
	int (*add)(void *context, const json_t *item, size_t line, struct error *err);
};

/* Whether `text` begins with a reply, and not just with any JSON. */
bool json_reply_begins(struct span text);

/*
 * Read one reply, which must have one of `lists`; those end in one with no name. It fails if
 * `errors` shows that the query did. *meta, which may be NULL, is the caller's to release.
 */
int json_reply_read(struct json_scanner *scanner, const struct json_list *lists, void *context,
		    json_t **meta, struct error *err);

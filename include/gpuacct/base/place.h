/* Whether two paths lead to one file, however they are spelt, and whether or not it exists yet. */
#pragma once

#include <stdbool.h>

/* Either may be NULL. A device is never the same as another: it can take two outputs. */
bool place_is_same(const char *a, const char *b);

/* The same, or `inner` is somewhere in the folder `outer`. */
bool place_is_within(const char *inner, const char *outer);

/*
 * Unlike realpath(), this also follows a link to a file that does not exist yet. The caller frees
 * it.
 */
char *place_follow_links(const char *path);

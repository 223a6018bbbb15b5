/* Picking a word from a fixed list, with help for whoever mistypes it. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/error.h"

/* Names the rows of a table by number, and returns NULL past the last. */
typedef const char *choice_list(size_t index);

/* Define one of some names. */
#define CHOICE_LIST(function, ...)                                                                 \
	const char *function(size_t index)                                                         \
	{                                                                                          \
		static const char *const names[] = { __VA_ARGS__ };                                \
		return index < sizeof(names) / sizeof(*names) ? names[index] : NULL;               \
	}

/*
 * The number of `word`, in any letter case and with _ for -. Otherwise -1, and
 * a usage error that calls it an unknown `what`, and names the nearest choice
 * and all of them.
 */
int choice_find(choice_list *choices, const char *what, struct span word, struct error *err);

/* The choice that `word` is most likely a slip for, or NULL. */
const char *choice_nearest(choice_list *choices, struct span word);

/* The slips that turn `word` into `name`, or SIZE_MAX if too many. A synonym or a part is one. */
size_t choice_distance(struct span word, const char *name);

void choice_add_names(struct buffer *out, choice_list *choices, const char *separator);

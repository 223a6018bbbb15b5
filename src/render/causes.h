/* Why GPUs were unused, in words and colours. Nothing is added without --show unused. */
#pragma once

#include "gpuacct/render/format.h"
#include "render/markup.h"

extern const struct cause_look {
	const char *name, *meaning;
	const char *as_largest; /* what follows "was" */
	enum paint paint;
} cause_looks[CAUSE_COUNT];

/* The sentence that names the largest cause, and then what each means. */
renderer causes_add_text;

/* The same two, which a page has above and below its chart. */
void causes_add_largest(struct markup *markup, const struct report *report);
void causes_add_meanings(struct markup *markup, const struct report *report);

/* The states that sacct gives a job. */
#pragma once

#include "gpuacct/base/span.h"

enum state_class {
	STATE_UNKNOWN,
	STATE_PENDING,
	STATE_RUNNING,
	STATE_RESIZING,
	STATE_ENDED,
	STATE_FAILED, /* ended, and its GPU time was probably lost */
	STATE_OTHER
};

/* What a State cell says. *word is its first word, in full where fixed width cut it. */
enum state_class state_parse(struct span cell, struct span *word);

static inline enum state_class state_class_of(struct span cell)
{
	return state_parse(cell, &cell);
}

#include "gpuacct/model/states.h"

#include <strings.h>

#include "gpuacct/base/macros.h"

static const struct {
	const char *name;
	enum state_class class;
} states[] = {
	{ "COMPLETED", STATE_ENDED },	{ "CANCELLED", STATE_ENDED },
	{ "PREEMPTED", STATE_ENDED },	{ "REQUEUED", STATE_ENDED },
	{ "FAILED", STATE_FAILED },	{ "TIMEOUT", STATE_FAILED },
	{ "NODE_FAIL", STATE_FAILED },	{ "OUT_OF_MEMORY", STATE_FAILED },
	{ "BOOT_FAIL", STATE_FAILED },	{ "DEADLINE", STATE_FAILED },
	{ "RUNNING", STATE_RUNNING },	{ "SUSPENDED", STATE_RUNNING },
	{ "RESIZING", STATE_RESIZING }, { "PENDING", STATE_PENDING },
	{ "REVOKED", STATE_OTHER },	{ "?", STATE_OTHER },
};

enum state_class state_parse(struct span cell, struct span *word)
{
	bool is_cut;

	cell = span_trim(cell);
	span_split(&cell, ' ', word);
	is_cut = word->len > 3 && span_skip_end(word, "+");
	for (size_t i = 0; i < ARRAY_LEN(states) && word->len; i++) {
		size_t len = strlen(states[i].name);

		if ((is_cut ? word->len <= len : word->len == len) &&
		    strncasecmp(word->ptr, states[i].name, word->len) == 0) {
			*word = span_of(states[i].name);
			return states[i].class;
		}
	}
	return STATE_UNKNOWN;
}

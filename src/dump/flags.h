/* The words that may end a #source or a #gpus note. Word number N is BIT(N). */
#ifndef GPUACCT_DUMP_FLAGS_H
#define GPUACCT_DUMP_FLAGS_H

#include "gpuacct/base/choice.h"

#define NOTE_JOBS BIT(0)
#define NOTE_GPUS BIT(1)
#define NOTE_PRIVACY BIT(2)

static inline const char *source_flag_at(size_t index)
{
	static const char *const names[] = { "jobs", "gpus", "privacy" };

	return index < ARRAY_LEN(names) ? names[index] : NULL;
}

#define NOTE_DOWN BIT(0)
#define NOTE_GUESS BIT(1)

static inline const char *span_flag_at(size_t index)
{
	static const char *const names[] = { "down", "guess" };

	return index < ARRAY_LEN(names) ? names[index] : NULL;
}

#endif

/* The words that may end a #source or a #gpus note. Word number N is BIT(N). */
#pragma once

#include "gpuacct/base/choice.h"

#define NOTE_JOBS BIT(0)
#define NOTE_GPUS BIT(1)
#define NOTE_PRIVACY BIT(2)

static inline CHOICE_LIST(source_flag_at, "jobs", "gpus", "privacy")

#define NOTE_DOWN BIT(0)
#define NOTE_GUESS BIT(1)

static inline CHOICE_LIST(span_flag_at, "down", "guess")

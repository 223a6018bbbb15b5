/* The words of a dump's notes, which reader and writer share. */
#pragma once

#include "gpuacct/base/choice.h"
#include "gpuacct/model/dataset.h"

/* The key of the note for each enum span_kind. */
static inline CHOICE_LIST(span_note_at, "#gpus", "#down", "#planned", "#absent", "#guess",
			  "#mismatch", "#untracked", "#untyped")

/* The words that may end a #source note, and what each says of it. */
static inline CHOICE_LIST(source_flag_at, "jobs", "gpus", "privacy", "purge", "raw-ids")

static inline bool *source_flag(struct source *source, size_t index)
{
	bool *const flags[] = { &source->has_jobs, &source->tracks_gpus, &source->privacy_is_known,
				&source->purge_is_known, &source->has_raw_ids };

	return flags[index];
}

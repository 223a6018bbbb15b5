/* The words of a dump's notes, which reader and writer share. */
#pragma once

#include "gpuacct/base/choice.h"
#include "gpuacct/dump/dump.h"

/* The space between words, and the bytes at which a spreadsheet might split the line. */
#define NOTE_SEPARATORS " ,;\""

static inline void note_add_word(struct buffer *out, const char *word)
{
	buffer_add_byte(out, ' ');
	if (*word)
		dump_encode(out, span_of(word), strcmp(word, "-") == 0 ? "-" : NOTE_SEPARATORS);
	else
		buffer_add_byte(out, '-');
}

/* The key of the note for each enum span_kind. */
static inline CHOICE_LIST(span_note_at, "#gpus", "#down", "#planned", "#absent", "#guess",
			  "#mismatch", "#untracked", "#untyped")

/* The words that may end a #source note, and what each says of it. */
static inline CHOICE_LIST(source_flag_at, "jobs", "gpus", "privacy", "purge", "raw-ids", "settled",
			  "unsettled", "first", "stated")

static inline bool *source_flag(struct source *source, size_t index)
{
	bool *const flags[] = { &source->has_jobs,	   &source->tracks_gpus,
				&source->privacy_is_known, &source->purge_is_known,
				&source->has_raw_ids,	   &source->is_settled,
				&source->is_unsettled,	   &source->is_first,
				&source->is_stated };

	return flags[index];
}

#include "sacct/json_command.h"

#define LETTERS_WITH_VALUES "ACEfFgiIjkKMNoqrRsSuWx"

/* sacct's options by their letters. getopt() would not do: files are read side by side. */
struct given_options {
	bool has[128];
	bool has_json;
};

static void read_long_option(struct span word, struct given_options *given)
{
	/* The shortest abbreviation that sacct takes for each. */
	static const struct {
		const char *start;
		unsigned char letter;
	} names[] = { { "allu", 'a' }, { "du", 'D' }, { "tr", 'T' }, { "user", 'u' },
		      { "ui", 'u' },   { "jo", 'j' }, { "nod", 'N' } };

	given->has_json |= span_starts(word, "js");
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		given->has[names[i].letter] |= span_starts(word, names[i].start);
}

/* Returns whether the next word is the value of the last option. */
static bool read_letters(struct span word, struct given_options *given)
{
	for (size_t i = 0; i < word.len && is_letter(word.ptr[i]); i++) {
		given->has[(unsigned char)word.ptr[i]] = true;
		if (strchr(LETTERS_WITH_VALUES, word.ptr[i]))
			return i + 1 == word.len;
	}
	return false;
}

/* From 23.11, which added `client`, to 25.11, the last word of the command is not recorded. */
static bool drops_last_word(const json_t *meta)
{
	struct span release = json_span(json_at(meta, "slurm.release"));
	int64_t year;

	return json_at(meta, "client") && span_take_digits(&release, 2, 2, &year) && year < 26;
}

void json_command_costs(const json_t *meta, struct buffer *out)
{
	const json_t *command = json_at(meta, "command");
	struct span program = json_span(json_array_get(command, 0));
	struct span caller = json_span(json_at(meta, "client.user"));
	struct given_options given = { 0 };

	if (!span_skip_end(&program, "sacct"))
		return;
	for (size_t i = 1; i < json_array_size(command); i++) {
		struct span word = json_span(json_array_get(command, i));

		if (span_skip(&word, "--"))
			read_long_option(word, &given);
		else if (span_skip(&word, "-"))
			i += read_letters(word, &given);
	}
	if (!given.has['D'])
		buffer_join(out, "; ", "without -D, it lacks the earlier runs of requeued jobs");
	/* Whoever names users, jobs or nodes has chosen whose jobs to see. */
	if (!given.has['a'] && !given.has['u'] && !given.has['j'] && !given.has['N'] &&
	    !span_is(caller, "root"))
		buffer_join(out, "; ",
			    "without -a, it has only its caller's jobs, unless that was root");
	if (out->len && given.has_json && drops_last_word(meta))
		buffer_add_string(out, " (this Slurm does not record the command's last word, so "
				       "put --json last)");
	if (given.has['T'])
		buffer_join(out, "; ",
			    "with -T, it lacks all time outside -S and -E, and running jobs seem "
			    "to have ended");
}

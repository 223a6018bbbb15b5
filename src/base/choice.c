#include "gpuacct/base/choice.h"

enum {
	LONGEST_WORD = 40
};

static bool alike(char a, char b)
{
	return to_lower(a) == to_lower(b) || (a == '_' && b == '-') || (a == '-' && b == '_');
}

/* What Slurm and other tools call the things that have another name here. */
static const struct {
	const char *theirs, *ours;
} other_words[] = {
	{ "job", "run" },	   { "jobid", "job" },	 { "project", "account" },
	{ "queue", "partition" },  { "host", "node" },	 { "date", "day" },
	{ "department", "group" }, { "idle", "unused" }, { "utilization", "capacity" },
	{ "efficiency", "busy" },  { "start", "since" }, { "end", "until" },
	{ "csv", "format" },	   { "json", "format" }, { "xlsx", "csv" },
};

/* A slip is a letter added, dropped or changed, or two letters swapped. */
static size_t count_slips(struct span word, const char *name)
{
	size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1], len = strlen(name);

	if (word.len > LONGEST_WORD || len > LONGEST_WORD)
		return SIZE_MAX;
	for (size_t i = 0; i <= word.len; i++) {
		for (size_t j = 0; j <= len; j++) {
			size_t best;

			if (i == 0 || j == 0) {
				slips[i][j] = i + j;
				continue;
			}
			best = LESSER(slips[i - 1][j], slips[i][j - 1]) + 1;
			best = LESSER(best,
				      slips[i - 1][j - 1] + !alike(word.ptr[i - 1], name[j - 1]));
			if (i > 1 && j > 1 && alike(word.ptr[i - 1], name[j - 2]) &&
			    alike(word.ptr[i - 2], name[j - 1]))
				best = LESSER(best, slips[i - 2][j - 2] + 1);
			slips[i][j] = best;
		}
	}
	return slips[word.len][len] <= (len + 2) / 3 ? slips[word.len][len] : SIZE_MAX;
}

/* Another word for it, or one of the words that it is made of. */
static bool is_meant(struct span word, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(other_words); i++)
		if (strcmp(name, other_words[i].ours) == 0 &&
		    span_is_any_case(word, other_words[i].theirs))
			return true;
	for (size_t len; *name; name += len + (name[len] != '\0')) {
		len = strcspn(name, "-_");
		if (len == word.len && strncasecmp(name, word.ptr, len) == 0)
			return true;
	}
	return false;
}

size_t choice_distance(struct span word, const char *name)
{
	const size_t slips = count_slips(word, name);

	return slips > 1 && is_meant(word, name) ? 1 : slips;
}

const char *choice_nearest(choice_list *choices, struct span word)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for (size_t i = 0; choices(i); i++) {
		size_t distance = choice_distance(word, choices(i));

		if (distance < least) {
			least = distance;
			nearest = choices(i);
		}
	}
	return nearest;
}

void choice_add_names(struct buffer *out, choice_list *choices, const char *separator)
{
	for (size_t i = 0; choices(i); i++)
		buffer_printf(out, "%s%s", i ? separator : "", choices(i));
}

int choice_find(choice_list *choices, const char *what, struct span word, struct error *err)
{
	struct buffer known = { 0 };
	const char *nearest;

	for (size_t i = 0; choices(i); i++)
		if (choice_distance(word, choices(i)) == 0)
			return (int)i;

	nearest = choice_nearest(choices, word);
	if (nearest)
		buffer_printf(&known, "did you mean %s? Choose from ", nearest);
	else
		buffer_add_string(&known, "choose from ");
	choice_add_names(&known, choices, ", ");
	error_usage(err, "unknown %s \"%.*s\"; %s", what, SPAN_SHOWN(word), buffer_string(&known));
	buffer_release(&known);
	return -1;
}

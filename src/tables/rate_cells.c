#include "tables/rate_cells.h"

#include <inttypes.h>

#include "gpuacct/input/dates.h"

#define PER_EXAMPLE "write it like gpu, 8 cpu, 64G, node, billing, gres/nvme, or \"gpu or 8 cpu\""
#define MINIMUM_EXAMPLE "write a time like 15m or 2h, or an amount like 1.50"
#define LONGEST_MINIMUM_S (366 * DAY_S)

/* Take what `belongs` off the front, and the spaces after it. */
static struct span take_while(struct span *rest, bool (*belongs)(char))
{
	struct span taken = { rest->ptr, 0 };

	while (taken.len < rest->len && belongs(rest->ptr[taken.len]))
		taken.len++;
	*rest = span_trim((struct span){ rest->ptr + taken.len, rest->len - taken.len });
	return taken;
}

static bool is_in_number(char byte)
{
	return is_digit(byte) || byte == '.' || byte == ',';
}

static bool is_in_word(char byte)
{
	return byte != ' ';
}

/* Whether a word is one in a list with spaces, in any case, or its plural. */
static bool is_among(struct span word, const char *list)
{
	struct span rest = span_of(list), item;

	while (span_split(&rest, ' ', &item))
		if ((word.len == item.len || (item.len > 1 && word.len == item.len + 1 &&
					      to_lower(word.ptr[item.len]) == 's')) &&
		    strncasecmp(word.ptr, item.ptr, item.len) == 0)
			return true;
	return false;
}

/* G, GB and GiB are all 1024 to the third, as in Slurm. 0 if no such word comes next. */
static unsigned take_power(struct span *rest)
{
	static const char *const powers[] = { "k kb kib", "m mb mib", "g gb gib", "t tb tib",
					      "p pb pib" };
	struct span after = *rest, word = take_while(&after, is_in_word);

	for (unsigned i = 0; i < ARRAY_LEN(powers); i++)
		if (is_among(word, powers[i])) {
			*rest = after;
			return i + 1;
		}
	return 0;
}

static bool name_resource(struct span word, struct intern *names, struct rate_unit *unit)
{
	static const struct {
		const char *words, *resource, *noun;
	} known[] = {
		{ "gpu gres/gpu", GPU_RESOURCE, "GPUs" },
		{ "cpu", "cpu", "CPUs" },
		{ "node", "node", "nodes" },
		{ "billing", "billing", "Slurm's billing units" },
		{ "shard gres/shard", "gres/shard", "shards" },
		{ "mps gres/mps", "gres/mps", "MPS shares" },
		{ "mem memory ram", "mem", "memory" },
	};
	OWNED char *lower = span_copy_lower(word);

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (is_among(word, known[i].words)) {
			unit->resource = known[i].resource;
			unit->noun = known[i].noun;
			return true;
		}
	word = span_of(lower);
	if (!span_skip(&word, "gres/") || word.len == 0 || strpbrk(word.ptr, " ,=+"))
		return false;
	unit->resource = intern_keep(names, span_of(lower));
	unit->noun = intern_keep(names, word);
	return true;
}

static int read_unit(struct span text, const struct number_style *style, struct intern *names,
		     struct rate_unit *unit, struct error *err)
{
	struct span rest = text, digits = take_while(&rest, is_in_number);
	const unsigned power = take_power(&rest);
	struct decimal number = decimal_of(1);
	bool is_memory;

	if (is_among(rest, "core thread"))
		return error_set(err,
				 "\"%.*s\": Slurm records CPUs, which are threads where nodes have "
				 "them; write it like 8 cpu",
				 SPAN_SHOWN(text));
	if (!name_resource(power && rest.len == 0 ? span_of("mem") : rest, names, unit))
		return error_set(err, "\"%.*s\" is no unit; " PER_EXAMPLE, SPAN_SHOWN(text));
	is_memory = strcmp(unit->resource, "mem") == 0;
	if (power ? !is_memory && !span_starts(span_of(unit->resource), "gres/") : is_memory)
		return error_set(err, "\"%.*s\" is no amount of memory; write it like 64G",
				 SPAN_SHOWN(text));
	if (digits.len && amount_read(digits, style, false, &number, err) < 0)
		return -1;
	if (!tres_scale(number, power, is_memory, &unit->size) || unit->size == 0)
		return error_set(
			err, "\"%.*s\" is 0, too large, or has over three decimals; " PER_EXAMPLE,
			SPAN_SHOWN(text));
	unit->spelt = intern_keep(names, text);
	return 0;
}

int rate_read_per(struct span cell, const struct number_style *style, struct intern *names,
		  struct rate_terms *terms, struct error *err)
{
	terms->unit_count = 0;
	for (struct span rest = cell; rest.ptr;) {
		struct span unit = { rest.ptr, 0 }, word;

		do {
			word = take_while(&rest, is_in_word);
			unit.len = (size_t)(word.ptr - unit.ptr);
		} while (word.len && !span_is_any_case(word, "or"));
		if (word.len == 0)
			rest.ptr = NULL;
		if (terms->unit_count == MOST_UNITS)
			return error_set(err, "\"%.*s\" has over %d units, which is the limit",
					 SPAN_SHOWN(cell), MOST_UNITS);
		if (span_trim(unit).len == 0)
			return error_set(err, "\"%.*s\" lacks a unit beside \"or\"; " PER_EXAMPLE,
					 SPAN_SHOWN(cell));
		if (read_unit(span_trim(unit), style, names, &terms->units[terms->unit_count++],
			      err) < 0)
			return -1;
	}
	return 0;
}

int rate_read_round(struct span cell, struct rate_terms *terms, struct error *err)
{
	terms->rounds_up = span_is_any_case(cell, "up");
	return terms->rounds_up
		       ? 0
		       : error_set(err, "\"%.*s\" is not up; write that, or leave it blank",
				   SPAN_SHOWN(cell));
}

static int64_t seconds_in(struct span word)
{
	static const struct {
		const char *words;
		int64_t seconds;
	} units[] = {
		{ "s sec second", 1 },
		{ "m min minute", MINUTE_S },
		{ "h hr hour", HOUR_S },
		{ "d day", DAY_S },
	};

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (is_among(word, units[i].words))
			return units[i].seconds;
	return 0;
}

/* 15m, 1.5 hours, 1h 30m; or 0:15:00, but not 0:15, which may be minutes or seconds. */
static bool read_time(struct span cell, const struct number_style *style, int64_t *seconds)
{
	const char *colon = memchr(cell.ptr, ':', cell.len);
	struct decimal sum = { 0 };
	struct error unused;
	uint64_t rest;

	if (colon)
		return colon != memrchr(cell.ptr, ':', cell.len) &&
		       date_read_duration(cell, seconds);
	while (cell.len) {
		struct span digits = take_while(&cell, is_in_number);
		const int64_t unit_s = seconds_in(take_while(&cell, is_letter));
		struct decimal number, unit = decimal_of((uint64_t)unit_s);

		if (!unit_s || amount_read(digits, style, false, &number, &unused) < 0 ||
		    !decimal_multiply(&number, &unit) || !decimal_add(&sum, &number))
			return false;
	}
	return decimal_split(&sum, seconds, &rest) && rest == 0;
}

int rate_read_minimum(struct span cell, const struct number_style *style, struct rate_terms *terms,
		      struct error *err)
{
	terms->has_minimum = true;
	if (read_time(cell, style, &terms->minimum_s) && terms->minimum_s <= LONGEST_MINIMUM_S)
		return 0;
	terms->minimum_s = 0;
	if (is_letter(cell.ptr[cell.len - 1]) || span_contains(cell, ":"))
		return error_set(err,
				 "\"%.*s\" is not whole seconds up to a year; " MINIMUM_EXAMPLE,
				 SPAN_SHOWN(cell));
	return amount_read(cell, style, false, &terms->minimum, err) < 0
		       ? error_advise(err, "a time is written like 15m")
		       : 0;
}

int rate_read_size(struct span cell, struct rules *rates, struct rule *rule, struct error *err)
{
	struct span rest = cell;
	int64_t least, most;
	bool is_read = amount_read_whole(take_while(&rest, is_in_number), &least);
	SCOPED(buffer) name = { 0 };

	most = is_read ? least : 0;
	if (span_skip(&rest, "+")) {
		most = MOST_GPUS_IN_A_JOB;
	} else if (span_skip(&rest, "-") || span_skip(&rest, "\xe2\x80\x93")) {
		is_read &= amount_read_whole(span_trim(rest), &most);
		rest.len = 0;
	}
	if (!is_read || rest.len || least > most || most > MOST_GPUS_IN_A_JOB)
		return error_set(
			err,
			"\"%.*s\" is no number of GPUs; write it like 8, 2-7 or 512+, in a "
			"cell of text, lest a spreadsheet make a date of it",
			SPAN_SHOWN(cell));
	buffer_printf(&name, "%" PRId64 "-%" PRId64, least, most);
	rule->size = (struct size_range){ (uint32_t)least, (uint32_t)most };
	rule->selectors[SELECTOR_SIZE] = intern_add(&rates->names, buffer_span(&name));
	*MAP_ADD(&rates->sizes, BYTES_OF(rule->selectors[SELECTOR_SIZE]), NULL) =
		(struct named_size){ rule->size, rule->selectors[SELECTOR_SIZE] };
	if (rates->sizes.count > MOST_SIZES)
		return error_set(err, "over %d different sizes, which is the limit; use ranges",
				 MOST_SIZES);
	return 0;
}

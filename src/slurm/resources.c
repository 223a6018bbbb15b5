#include "gpuacct/slurm/resources.h"

#include <inttypes.h>

/* Far past every limit, and small enough that no string of them can overflow a sum. */
#define LARGEST_COUNT INT64_C(100000000000)

static const char *const resource_names[RESOURCE_COUNT] = {
	[RESOURCE_GPU] = "gpu",
	[RESOURCE_SHARD] = "shard",
	[RESOURCE_MPS] = "mps",
};

/* RESOURCE_COUNT for anything else, gpumem and gpuutil among them. */
static enum resource resource_named(struct span name)
{
	enum resource resource = 0;

	while (resource < RESOURCE_COUNT && !span_is_any_case(name, resource_names[resource]))
		resource++;
	return resource;
}

/* Digits, then perhaps K, M or G for a power of 1024. */
static bool parse_count(struct span text, int64_t *count)
{
	static const char suffixes[] = "kmg";
	const char *suffix;

	if (!span_take_digits(&text, 1, 1, count))
		return false;
	for (int64_t digit; span_take_digits(&text, 1, 1, &digit);)
		*count = LESSER(*count * 10 + digit, LARGEST_COUNT);
	if (text.len != 1)
		return text.len == 0;
	suffix = text.ptr[0] ? strchr(suffixes, to_lower(text.ptr[0])) : NULL;
	for (const char *power = suffixes; suffix && power <= suffix; power++)
		*count = LESSER(*count * 1024, LARGEST_COUNT);
	return suffix != NULL;
}

/* Types that add up to more than the total cannot all be right, so none is trusted. */
static int apply_total(struct holding *holding, enum resource resource, int64_t total,
		       struct error *err)
{
	int64_t typed = holding_total(holding, resource);

	if (typed > total) {
		for (size_t i = 0; i < holding->count; i++)
			holding->shares[i].count[resource] = 0;
		typed = 0;
	}
	return holding_add(holding, span_of(""), resource, total - typed, err);
}

int tres_parse(struct span text, struct holding *holding, struct error *err)
{
	int64_t totals[RESOURCE_COUNT] = { -1, -1, -1 }, count;
	struct span rest = text, entry;

	holding->count = 0;
	while (text.len && span_split(&rest, ',', &entry)) {
		struct span value = span_trim(entry), type, kind, name;
		enum resource resource;

		span_split(&value, '=', &type);
		if (type.len == 0 || value.len == 0)
			return error_set(err, "\"%.*s\" is not NAME=COUNT", SPAN_SHOWN(entry));
		span_split(&type, '/', &kind);
		if (!span_is_any_case(kind, "gres") || !span_split(&type, ':', &name))
			continue;
		resource = resource_named(name);
		if (resource == RESOURCE_COUNT)
			continue;

		if (!parse_count(value, &count))
			return error_set(err, "\"%.*s\" does not end in a whole number",
					 SPAN_SHOWN(entry));
		if (!type.ptr && totals[resource] >= 0)
			return error_set(err, "gres/%s is there twice", resource_names[resource]);
		if (!type.ptr)
			totals[resource] = count;
		else if (holding_add(holding, type, resource, count, err) < 0)
			return -1;
	}
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (totals[resource] >= 0 &&
		    apply_total(holding, resource, totals[resource], err) < 0)
			return -1;
	return 0;
}

/* 490000M or 62.50G. Slurm's unit of memory is M. */
static bool parse_amount(struct span text, bool is_memory, uint64_t *amount)
{
	static const char suffixes[] = "kmgtp";
	const char *suffix = text.len && is_letter(text.ptr[text.len - 1])
				     ? strchr(suffixes, to_lower(text.ptr[text.len - 1]))
				     : NULL;
	const unsigned power = suffix ? (unsigned)(suffix - suffixes) + 1 : is_memory * 2U;
	struct decimal number;

	text.len -= suffix != NULL;
	return decimal_parse(text, &number) && tres_scale(number, power, is_memory, amount);
}

bool tres_is_of_gpus(struct span entry)
{
	struct span name = span_of(""), kind;

	span_split(&entry, '=', &name);
	name = span_trim(name);
	span_split(&name, '/', &kind);
	return span_is_any_case(kind, "gres") && span_split(&name, ':', &kind) &&
	       resource_named(kind) != RESOURCE_COUNT;
}

int tres_amount(struct span text, const char *resource, uint64_t *amount, struct error *err)
{
	bool can_tell = tres_is_of_gpus(span_of(resource));
	struct span entry;

	*amount = 0;
	while (text.len && span_split(&text, ',', &entry)) {
		struct span value = span_trim(entry), name, type, untyped;
		uint64_t more;

		span_split(&value, '=', &name);
		can_tell |= !tres_is_of_gpus(name);
		type = name;
		span_split(&type, ':', &untyped);
		if (!span_is_any_case(name, resource) && !span_is_any_case(untyped, resource))
			continue;
		if (!parse_amount(value, strcmp(resource, "mem") == 0, &more) ||
		    __builtin_add_overflow(*amount, more, amount))
			return error_set(err, "AllocTRES: \"%.*s\" is no amount, or is too large",
					 SPAN_SHOWN(entry));
		/* The total stands if there is one, else the sum of the types. */
		if (span_is_any_case(name, resource)) {
			*amount = more;
			return 0;
		}
	}
	return can_tell
		       ? 0
		       : error_set(
				 err,
				 "a rate is per %s, which a row without sacct's AllocTRES does not "
				 "tell; ask Slurm, or save the rows again with that column",
				 resource);
}

/* Take name[:type][:no_consume][:count] and skip its (S:0,2-3), which may hold commas. */
static int take_gres_entry(struct span *rest, struct span *entry, struct error *err)
{
	size_t len = 0, skipped;
	int depth = 0;

	while (len < rest->len && rest->ptr[len] != ',' && rest->ptr[len] != '(')
		len++;
	for (skipped = len; skipped < rest->len && (depth || rest->ptr[skipped] != ','); skipped++)
		depth += (rest->ptr[skipped] == '(') - (rest->ptr[skipped] == ')');
	if (depth)
		return error_set(err, "\"%.*s\" is cut short", SPAN_SHOWN(*rest));
	*entry = span_trim((struct span){ rest->ptr, len });
	skipped = LESSER(skipped + 1, rest->len);
	*rest = (struct span){ rest->ptr + skipped, rest->len - skipped };
	return 0;
}

int gres_parse(struct span text, struct holding *holding, struct error *err)
{
	holding->count = 0;
	while (text.len) {
		struct span entry, parts, part, type = span_of("");
		enum resource resource;
		int64_t count = 1;

		if (take_gres_entry(&text, &entry, err) < 0)
			return -1;
		parts = entry;
		span_split(&parts, ':', &part);
		/* Before 18.08.5, AllocGRES could show the controller's own number for "gpu". */
		resource = span_is(part, "7696487") ? RESOURCE_GPU : resource_named(part);
		if (resource == RESOURCE_COUNT)
			continue;

		while (span_split(&parts, ':', &part)) {
			int64_t number;

			if (!parts.ptr && parse_count(part, &number))
				count = number;
			else if (span_is(part, "no_consume"))
				continue;
			else if (part.len && type.len == 0 && !span_contains(part, "="))
				type = part;
			else
				return error_set(err, "\"%.*s\" is not gpu[:TYPE]:COUNT",
						 SPAN_SHOWN(entry));
		}
		if (holding_add(holding, type, resource, count, err) < 0)
			return -1;
	}
	return 0;
}

void tres_format(const struct holding *holding, struct buffer *out)
{
	const char *separator = "";

	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		int64_t total = holding_total(holding, resource);

		if (total == 0)
			continue;
		buffer_add_string(out, separator);
		for (size_t i = 0; i < holding->count; i++) {
			const struct holding_share *share = &holding->shares[i];

			if (share->type.len && share->count[resource])
				buffer_printf(out, "gres/%s:%.*s=%" PRId64 ",",
					      resource_names[resource], (int)share->type.len,
					      share->type.ptr, share->count[resource]);
		}
		buffer_printf(out, "gres/%s=%" PRId64, resource_names[resource], total);
		separator = ",";
	}
}

#include "gpuacct/slurm/hostlist.h"

#include "gpuacct/base/buffer.h"

enum {
	LONGEST_NAME = 255,
	MOST_BRACKETS = 16
};

enum outcome {
	EXPANDED,
	MALFORMED,
	TOO_MANY
};

struct expansion {
	host_taker *take;
	void *context;
	struct buffer name;
	size_t made;
};

static enum outcome take_name(struct expansion *expansion)
{
	expansion->take(expansion->context, buffer_span(&expansion->name));
	return ++expansion->made > MOST_NODES ? TOO_MANY : EXPANDED;
}

/* The name so far is followed by `rest`, which may hold more brackets. */
static enum outcome expand(struct expansion *expansion, struct span rest, int depth)
{
	struct span plain, ranges, range;
	enum outcome outcome = EXPANDED;
	size_t kept;

	span_split(&rest, '[', &plain);
	kept = expansion->name.len + plain.len;
	if (kept > LONGEST_NAME || depth > MOST_BRACKETS || memchr(plain.ptr, ']', plain.len))
		return MALFORMED;
	buffer_add(&expansion->name, plain);
	if (!rest.ptr)
		return take_name(expansion);

	if (!span_split(&rest, ']', &ranges) || !rest.ptr)
		return MALFORMED;
	while (outcome == EXPANDED && span_split(&ranges, ',', &range)) {
		struct span low;
		int64_t first, last;

		span_split(&range, '-', &low);
		if (!span_to_number(low, &first) ||
		    !span_to_number(range.ptr ? range : low, &last) || last < first)
			return MALFORMED;
		if (last - first >= MOST_NODES)
			return TOO_MANY;
		for (int64_t number = first; number <= last && outcome == EXPANDED; number++) {
			/* Most names end in their number, and differ from the last by one digit. */
			if (rest.len == 0 && number > first && number % 10) {
				expansion->name.data[expansion->name.len - 1]++;
				outcome = take_name(expansion);
				continue;
			}
			buffer_set_length(&expansion->name, kept);
			buffer_add_number(&expansion->name, (uint64_t)number, low.len);
			outcome = expand(expansion, rest, depth + 1);
		}
	}
	return outcome;
}

int hostlist_each(struct span list, host_taker *take, void *context, struct error *err)
{
	struct expansion expansion = { take, .context = context };
	enum outcome outcome = EXPANDED;
	bool in_brackets = false;

	for (size_t from = 0, at = 0; at <= list.len && list.len && outcome == EXPANDED; at++) {
		if (at < list.len && (list.ptr[at] != ',' || in_brackets)) {
			in_brackets = list.ptr[at] == '[' || (in_brackets && list.ptr[at] != ']');
			continue;
		}
		buffer_reset(&expansion.name);
		outcome = expand(&expansion, (struct span){ list.ptr + from, at - from }, 0);
		from = at + 1;
	}
	buffer_release(&expansion.name);
	if (outcome == TOO_MANY)
		return error_set(err, "\"%.*s\" lists over a million nodes, which is the limit",
				 SPAN_SHOWN(list));
	if (outcome == MALFORMED)
		return error_set(err, "\"%.*s\" is not a list of nodes", SPAN_SHOWN(list));
	return 0;
}

static void add_name(void *names, struct span name)
{
	intern_add(names, name);
}

int hostlist_expand(struct span list, struct intern *names, struct error *err)
{
	return hostlist_each(list, add_name, names, err);
}

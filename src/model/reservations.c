#include "gpuacct/model/reservations.h"

#include "gpuacct/base/search.h"

void reservation_set_add_known(struct reservation_set *set, struct span cluster,
			       struct window window)
{
	if (window_length(window))
		*VECTOR_PUSH(&set->known) =
			(struct reservations_known){ window, intern_add(&set->texts, cluster) };
}

static void copy_row(struct reservation_set *set, const struct reservation_set *from,
		     const struct reservation *row)
{
	struct reservation *copy = VECTOR_PUSH(&set->rows);
	uint32_t *texts[] = { &copy->cluster, &copy->id,    &copy->name,  &copy->nodes,
			      &copy->tres,    &copy->flags, &copy->owners };

	*copy = *row;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = intern_add(&set->texts, intern_span(&from->texts, *texts[i]));
}

static bool is_of(const struct reservation_set *set, uint32_t own, const char *cluster)
{
	return !cluster || span_is(intern_span(&set->texts, own), cluster);
}

void reservation_set_add_all(struct reservation_set *set, const struct reservation_set *from,
			     const char *cluster, struct window window)
{
	VECTOR_EACH(row, &from->rows)
		if (is_of(from, row->cluster, cluster) && windows_meet(row->window, window))
			copy_row(set, from, row);
	VECTOR_EACH(known, &from->known)
		if (is_of(from, known->cluster, cluster))
			reservation_set_add_known(set, intern_span(&from->texts, known->cluster),
						  window_overlap(known->window, window));
}

struct sorted_row {
	struct reservation row;
	const struct intern *texts;
};

static int by_text(const struct intern *texts, uint32_t a, uint32_t b)
{
	return a == b ? 0 : strcmp(intern_string(texts, a), intern_string(texts, b));
}

/* Text decides what nothing else does, so that the order of the files never matters. */
static int by_row_then_preference(const void *left, const void *right)
{
	const struct sorted_row *first = left, *second = right;
	const struct reservation *a = &first->row, *b = &second->row;
	const int orders[] = {
		COMPARE(a->window.since, b->window.since),
		by_text(first->texts, a->cluster, b->cluster),
		by_text(first->texts, a->id, b->id),
		COMPARE(b->taken, a->taken),
		COMPARE(a->is_active, b->is_active),
		COMPARE(b->window.until, a->window.until),
		by_text(first->texts, b->owners, a->owners),
		by_text(first->texts, b->name, a->name),
	};

	for (size_t i = 0; i < ARRAY_LEN(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

static void supersede(struct reservation *kept, const struct reservation *dropped)
{
	kept->owners = kept->owners ? kept->owners : dropped->owners;
	/* With --now, a later capture may have seen less of it. */
	if (kept->is_active && dropped->window.until > kept->window.until) {
		kept->window.until = dropped->window.until;
		kept->is_active = dropped->is_active;
	}
}

static void merge_rows(struct reservation_set *set)
{
	const size_t count = set->rows.count;
	OWNED struct sorted_row *sorted = memory_zeroed(count, sizeof(*sorted));
	struct reservation *last = NULL;

	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct sorted_row){ set->rows.items[i], &set->texts };
	memory_sort(sorted, count, sizeof(*sorted), by_row_then_preference);
	set->rows.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct reservation *row = &sorted[i].row;

		if (last && last->window.since == row->window.since &&
		    last->cluster == row->cluster && last->id == row->id) {
			supersede(last, row);
		} else {
			last = &set->rows.items[set->rows.count++];
			*last = *row;
		}
	}
}

static int by_cluster_then_start(const void *left, const void *right)
{
	const struct reservations_known *a = left, *b = right;

	return a->cluster != b->cluster ? COMPARE(a->cluster, b->cluster)
					: COMPARE(a->window.since, b->window.since);
}

void reservation_set_merge(struct reservation_set *set)
{
	size_t kept = 0;

	merge_rows(set);
	VECTOR_SORT(&set->known, by_cluster_then_start);
	VECTOR_EACH(known, &set->known) {
		struct reservations_known *last = &set->known.items[kept ? kept - 1 : 0];

		if (kept && last->cluster == known->cluster &&
		    last->window.until >= known->window.since)
			last->window.until = GREATER(last->window.until, known->window.until);
		else
			set->known.items[kept++] = *known;
	}
	set->known.count = kept;
}

const struct reservation *reservation_set_find(const struct reservation_set *set,
					       const struct reservation_set *other,
					       const struct reservation *row)
{
	const uint32_t cluster = intern_find(&set->texts, intern_span(&other->texts, row->cluster));
	const uint32_t id = intern_find(&set->texts, intern_span(&other->texts, row->id));
	const struct reservation *rows = set->rows.items;

	if (set->rows.count == 0)
		return NULL;
	for (size_t i = LAST_BEGUN(rows, set->rows.count, window.since, row->window.since) + 1;
	     i-- > 0 && rows[i].window.since == row->window.since;)
		if (rows[i].cluster == cluster && rows[i].id == id)
			return &rows[i];
	return NULL;
}

void reservation_set_keep_owners(struct reservation_set *fresh, const struct reservation_set *known,
				 struct window renewed)
{
	VECTOR_EACH(row, &fresh->rows) {
		const struct reservation *old = reservation_set_find(known, fresh, row);

		if (old && old->owners && !windows_meet(row->window, renewed))
			row->owners =
				intern_add(&fresh->texts, intern_span(&known->texts, old->owners));
	}
}

void reservation_set_doubt(struct reservation_set *set, int64_t until)
{
	size_t kept = 0;

	VECTOR_EACH(known, &set->known) {
		known->window.since = GREATER(known->window.since, until);
		if (known->window.since < known->window.until)
			set->known.items[kept++] = *known;
	}
	set->known.count = kept;
}

struct window reservation_set_unknown(const struct reservation_set *set, const char *cluster,
				      struct window window)
{
	struct windows left = { 0 };
	struct window unknown = { 0 };

	windows_append(&left, window);
	VECTOR_EACH(known, &set->known)
		if (is_of(set, known->cluster, cluster))
			windows_remove(&left, known->window);
	VECTOR_EACH(part, &left)
		unknown = window_around(unknown, *part);
	free(left.items);
	return unknown;
}

void reservation_set_release(struct reservation_set *set)
{
	intern_release(&set->texts);
	free(set->rows.items);
	free(set->known.items);
	*set = (struct reservation_set){ 0 };
}

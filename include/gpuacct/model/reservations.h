/* Reservations, as slurmdbd recorded them. They hold nodes, and are not runs. */
#pragma once

#include "gpuacct/base/windows.h"
#include "gpuacct/model/run.h"

/*
 * One row: a change of nodes, users or flags begins another. Texts are numbers in the set's. Ids
 * wrap, so a row is told by its cluster, its id and its start.
 */
struct reservation {
	struct window window;
	uint32_t cluster, id; /* the id is text, as in a run's FIELD_RESERVATION_ID */
	uint32_t name;
	uint32_t nodes; /* a host list */
	uint32_t tres;
	uint32_t flags, owners; /* with commas */
	int64_t taken;		/* by the real clock */
	bool is_active;		/* its End was only a plan, so the window ends where it was seen */
};

/* A stretch for which Slurm gave all of a cluster's reservations, which may be none. */
struct reservations_known {
	struct window window;
	uint32_t cluster;
};

/* All zero is empty. Once a dataset is merged and complete, no row is there twice. */
struct reservation_set {
	struct intern texts;
	VECTOR(struct reservation) rows;
	VECTOR(struct reservations_known) known;
};

/* Slurm's 0 means none. */
static inline void reservation_id_format(int64_t id, struct buffer *out)
{
	if (id)
		buffer_add_number(out, (uint64_t)id, 1);
}

void reservation_set_add_known(struct reservation_set *set, struct span cluster,
			       struct window window);

/* Add what `from` says of a window, for one cluster or for NULL all. Rows are taken whole. */
void reservation_set_add_all(struct reservation_set *set, const struct reservation_set *from,
			     const char *cluster, struct window window);

/* Keep each row's latest capture, in order of start, and join the stretches that touch. */
void reservation_set_merge(struct reservation_set *set);

/* In a merged set: the row that is the same as one of another set, or NULL. */
const struct reservation *reservation_set_find(const struct reservation_set *set,
					       const struct reservation_set *other,
					       const struct reservation *row);

/* Give the rows of `fresh` the owners that a merged set has for them, but for those in a window. */
void reservation_set_keep_owners(struct reservation_set *fresh, const struct reservation_set *known,
				 struct window renewed);

/* Before an instant, the set may lack some. */
void reservation_set_doubt(struct reservation_set *set, int64_t until);

/* From the first to the last moment of a window for which a cluster's are not known. */
struct window reservation_set_unknown(const struct reservation_set *set, const char *cluster,
				      struct window window);

void reservation_set_release(struct reservation_set *set);

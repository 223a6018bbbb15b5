/* Reservations, as slurmdbd recorded them. They hold nodes, and are not runs. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

/* One row: a change of nodes, users or flags begins another. Texts are numbers in the set's. */
struct reservation {
	struct window window;
	uint32_t cluster, id; /* the id is text, as in a run's FIELD_RESERVATION_ID */
	uint32_t name;
	uint32_t nodes; /* a host list */
	uint32_t tres;
	uint32_t flags, owners; /* with commas */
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

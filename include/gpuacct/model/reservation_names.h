/*
 * sacct gives no name for the reservation of a job that began in the same second as that did, but
 * it gives the id.
 */
#pragma once

#include "gpuacct/model/reservations.h"

/* Whether some run may have an id and no name. */
bool reservation_names_are_lacking(const struct run_set *runs);

/* Give those runs the name that a row has for their id at about their time, or else another run. */
void reservation_names_fill(struct run_set *runs, const struct reservation_set *set);

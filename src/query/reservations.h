/* The reservations that a report needs and its sources did not bring. */
#pragma once

#include "gpuacct/query/query.h"

/* With the runs merged and the capacity complete. The runs then have their reservations' names. */
void reservations_complete(struct query *query);

/* Adding the events and nodes of an asker's last answer to the capacity that the archive knew. */
#pragma once

#include "query/answer.h"

/* For the weeks of a window, before the answer's sources are added. `earlier` may be NULL. */
void capture_capacity_add(struct asker *asker, struct window window, const struct capacity *earlier,
			  struct dataset *known);

/* Captures that were taken while the clock was ahead. */
#pragma once

#include "gpuacct/model/dataset.h"

/*
 * Date whatever was captured after `limit` as `oldest`, and let it claim no more time than its own
 * jobs show to have passed.
 */
void wrong_clock_distrust(struct dataset *data, int64_t limit, int64_t oldest);

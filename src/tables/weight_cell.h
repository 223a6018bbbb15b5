/* A weight: a number, a percentage, or a fraction such as 1/7 or 1 1/2. */
#pragma once

#include "gpuacct/input/amount.h"

/*
 * A fraction is rounded up in its last decimal. That is too little to reach the 18th of any sum, so
 * decimal_real() gives seven sevenths as exactly 1.
 */
int weight_read(struct span cell, const struct number_style *style, struct decimal *weight,
		struct error *err);

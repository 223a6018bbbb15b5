/* Something integrated over time, and for how long it was known. All zero is nothing. */
#pragma once

#include <math.h>

struct integral {
	double sum, seconds;
};

/* An amount of NAN is not known, and adds no time. */
static inline void integral_add(struct integral *integral, double amount, double seconds)
{
	if (!isnan(amount)) {
		integral->sum += amount;
		integral->seconds += seconds;
	}
}

/* The same mean over another time. */
static inline struct integral integral_over(struct integral integral, double seconds)
{
	return integral.seconds > 0
		       ? (struct integral){ integral.sum / integral.seconds * seconds, seconds }
		       : (struct integral){ 0 };
}

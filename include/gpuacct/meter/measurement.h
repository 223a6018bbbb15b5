/* A measurement as a dump, so that the reports cover it like any job. */
#pragma once

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/meter/probe.h"

struct measurement {
	const struct probe *probe;
	char id[32]; /* meter-0123456789abcdef: the job id, which no other measurement has */
	char user[256];
	struct zone zone;
	struct reading_set readings; /* with no names yet */
	const char *name, *state;    /* the caller sets these before writing */
};

/*
 * Have the meter keep what a dump needs, and find out all that could fail later.
 * Call measurement_release() even if it fails.
 */
int measurement_begin(struct measurement *measurement, const struct probe *probe,
		      struct meter_totals *meter, struct error *err);

/* Takes the meter's runs and readings. The caller commits the file. */
int measurement_write(struct measurement *measurement, struct meter_totals *meter,
		      struct atomic_file *file, struct error *err);

void measurement_release(struct measurement *measurement);

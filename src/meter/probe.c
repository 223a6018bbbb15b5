#include "gpuacct/meter/probe.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

void probe_set_place(struct probe *probe, const char *host)
{
	if (host || gethostname(probe->place, sizeof(probe->place) - 1) < 0)
		snprintf(probe->place, sizeof(probe->place), "%s", host ? host : UNKNOWN_NAME);
	/* The name is in lower case, as Slurm spells its clusters. */
	for (char *byte = probe->place; *byte; byte++)
		*byte = to_lower(*byte);
}

void probe_add_field(struct buffer *out, double value, int decimals)
{
	buffer_add_byte(out, ',');
	if (!isnan(value))
		buffer_printf(out, "%.*f", decimals, value);
}

struct figure_text figure_format(double value, int decimals, const char *unit)
{
	struct figure_text figure = { "n/a" };

	if (!isnan(value))
		snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, value, unit);
	return figure;
}

#include "gpuacct/meter/summary.h"

#include <inttypes.h>

#include "gpuacct/base/duration.h"
#include "gpuacct/base/text.h"

struct warnings summary_warnings(const struct summary *summary)
{
	struct warnings warnings = summary->meter->warnings;

	if (summary->probe->kind->add_warnings)
		summary->probe->kind->add_warnings(summary->probe, &warnings);
	return warnings;
}

static double gpu_hours(const struct meter_totals *meter)
{
	return meter->gpu_seconds / (double)HOUR_S;
}

void summary_add_text(const struct summary *summary, struct buffer *out)
{
	const struct meter_totals *meter = summary->meter;
	int64_t gaps = summary_warnings(summary).of[WARNING_SAMPLE_GAP].count;

	if (summary->label) {
		buffer_add_string(out, "Label:     ");
		text_add_printable(out, span_of(summary->label));
		buffer_add_byte(out, '\n');
	}
	buffer_printf(out, "Elapsed:   %.2f s, %" PRId64 " sample%s\n",
		      seconds_of(meter->elapsed_ns), meter->samples, text_plural(meter->samples));
	if (gaps) {
		buffer_printf(out, "Missed:    %" PRId64 " gap%s", gaps, text_plural(gaps));
		if (meter->missed_ns)
			buffer_printf(out, ", %.2f s", seconds_of(meter->missed_ns));
		buffer_add_string(out, "; totals are lower bounds\n");
	}
	buffer_printf(out, "GPU time:  %.2f GPU-seconds (%.4f GPU-hours)\n", meter->gpu_seconds,
		      gpu_hours(meter));
	summary->probe->kind->add_text(summary->probe, meter, out);
}

void summary_add_json(const struct summary *summary, struct buffer *out)
{
	const struct meter_totals *meter = summary->meter;
	struct warnings warnings = summary_warnings(summary);
	struct json_writer json = { .out = out };

	json_open_object(&json, NULL);
	json_put_integer(&json, "schema", 1);
	json_put_text(&json, "label", summary->label);
	json_put_real(&json, "time", seconds_of(meter->origin_ns), 3);
	json_put_real(&json, "seconds", seconds_of(meter->elapsed_ns), 6);
	json_put_real(&json, "missed_seconds", seconds_of(meter->missed_ns), 6);
	json_put_integer(&json, "samples", meter->samples);
	json_put_real(&json, "gpu_seconds", meter->gpu_seconds, 6);
	json_put_real(&json, "gpu_hours", gpu_hours(meter), 6);
	summary->probe->kind->put_json(summary->probe, meter, &json);
	json_put_warnings(&json, &warnings);
	json_close_object(&json);
}

void summary_add_line(const struct summary *summary, int64_t now_ns, struct buffer *out)
{
	int64_t gaps = summary_warnings(summary).of[WARNING_SAMPLE_GAP].count;

	duration_format(now_ns / SECOND_NS, out);
	summary->probe->kind->add_line(summary->probe, out);
	buffer_printf(out, "  %.4f GPU-hours", gpu_hours(summary->meter));
	if (gaps)
		buffer_printf(out, "  %" PRId64 " gap%s", gaps, text_plural(gaps));
}

#include "gpuacct/render/format.h"

static const struct format formats[] = {
	{ "text", "txt", .render = render_text },
	{ "csv", "csv", render_csv, .takes_rows_in_turn = true },
	{ "tsv", "tsv,tab", render_tsv, .takes_rows_in_turn = true },
	{ "json", "json", render_json, .takes_rows_in_turn = true },
	{ "html", "html,htm", render_html, .needs_trend = true },
	{ "prometheus", "prom", render_prometheus, .keeps_series = true },
};

const struct format *format_at(size_t index)
{
	return index < ARRAY_LEN(formats) ? &formats[index] : NULL;
}

const char *format_name_at(size_t index)
{
	return index < ARRAY_LEN(formats) ? formats[index].name : NULL;
}

const struct format *format_for_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_LEN(formats); i++) {
		struct span rest = span_of(formats[i].extensions), extension;

		while (span_split(&rest, ',', &extension))
			if (span_is_any_case(extension, dot + 1))
				return &formats[i];
	}
	return &formats[0];
}

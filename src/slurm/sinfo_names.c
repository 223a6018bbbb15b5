#include "slurm/sinfo_names.h"

#include "gpuacct/base/macros.h"

bool is_sinfo_word(struct span cell)
{
	static const char *const words[] = {
		"idle",	       "mix",		"mixed",      "alloc",
		"allocated",   "down",		"drain",      "drained",
		"drng",	       "draining",	"comp",	      "completing",
		"maint",       "resv",		"reserved",   "fail",
		"failg",       "failing",	"futr",	      "future",
		"plnd",	       "planned",	"unk",	      "unknown",
		"inval",       "boot",		"reboot",     "up",
		"inact",       "none",		"infinite",   "n/a",
		"pow_up",      "pow_dn",	"power_down", "powered_down",
		"powering_up", "powering_down", "blocked",
	};

	while (cell.len && strchr("*~#!%$@^-+", cell.ptr[cell.len - 1]))
		cell.len--;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (span_is_any_case(cell, words[i]))
			return true;
	return false;
}

static struct span without_gpu(struct span name)
{
	if (!span_skip(&name, "gpu-") && !span_skip(&name, "gpu_") && !span_skip(&name, "gpu") &&
	    !span_skip_end(&name, "-gpu"))
		span_skip_end(&name, "_gpu");
	return name;
}

uint32_t gpu_model_named(struct span name)
{
	static const char *const models[] = {
		"a10",	   "a16",     "a30",	 "a40",	    "a100",    "a800",	"a4000",
		"a5000",   "a6000",   "b200",	 "b300",    "gb200",   "gh200", "h100",
		"h200",	   "h800",    "k40",	 "k80",	    "l4",      "l40",	"l40s",
		"mi50",	   "mi100",   "mi210",	 "mi250",   "mi300",   "p40",	"p100",
		"rtx2080", "rtx3090", "rtx4090", "rtx6000", "rtx8000", "t4",	"v100",
	};

	for (uint32_t i = 0; i < ARRAY_LEN(models); i++)
		if (span_is_any_case(without_gpu(name), models[i]))
			return i + 1;
	return 0;
}

static bool is_named_after_gpu(struct span name, struct span gres)
{
	struct span type;

	return gpu_model_named(name) ||
	       (span_skip(&gres, "gpu:") && span_split(&gres, ':', &type) && gres.ptr &&
		span_equal(without_gpu(name), type));
}

bool is_like_partition(struct span cell, struct span gres)
{
	static const char *const usual[] = { "gpu",	"cpu",	 "batch", "debug", "normal",
					     "compute", "short", "long",  "main" };

	for (size_t i = 0; i < ARRAY_LEN(usual); i++)
		if (span_is_any_case(cell, usual[i]))
			return true;
	return is_named_after_gpu(cell, gres);
}

/* gpu01, n7 or node-a; but gpu1 is as likely to be a partition. */
bool is_like_node(struct span cell, struct span gres)
{
	return span_contains(cell, "node") ||
	       (cell.len > 1 && cell.ptr[0] == 'n' && is_digit(cell.ptr[1])) ||
	       (cell.len > 2 && is_digit(cell.ptr[cell.len - 1]) &&
		is_digit(cell.ptr[cell.len - 2]) && !is_named_after_gpu(cell, gres));
}

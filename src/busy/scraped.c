#include "busy/scraped.h"

/* In a container the exporter's name for its host is a pod's, so one that Slurm knows is better. */
static struct span find_node(struct scraped *scraped, const json_t *series)
{
	static const char *const labels[] = { "Hostname", "hostname", "instance" };
	struct span first = span_of("");

	for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
		const char *text = promql_label(series, labels[i]), *port = strrchr(text, ':');
		const struct span node = port ? span_between(text, port) : span_of(text);

		if (known_nodes_find(scraped->nodes, node))
			return node;
		first = first.len ? first : node;
	}
	return first;
}

static bool is_amd_partition(const json_t *series)
{
	static const char *const types[] = { "dpx", "tpx", "qpx", "cpx" };
	const struct span type = span_of(promql_label(series, "gpu_compute_partition_type"));

	for (size_t i = 0; i < ARRAY_LEN(types); i++)
		if (span_is_any_case(type, types[i]))
			return true;
	return false;
}

static const char *keep_label(struct scraped *scraped, const json_t *series, const char *label)
{
	return intern_keep(&scraped->texts, span_of(promql_label(series, label)));
}

bool scraped_identify(struct scraped *scraped, const json_t *series, enum metric_kind kind,
		      struct labelled *found)
{
	const struct exporter *exporter = scraped->exporter;
	const char *slice = promql_label(series, "GPU_I_ID");
	struct scraped_device labels = { .cluster = keep_label(scraped, series, "cluster"),
					 .cluster_name =
						 keep_label(scraped, series, "cluster_name") };
	const bool is_slice = *slice || is_amd_partition(series);
	const char *serial = promql_label(series, exporter->serial_label);
	SCOPED(buffer) text = { 0 };
	struct span node;
	struct scraped_device *device;
	bool is_new;
	int64_t job;

	if (!span_to_number(span_of(promql_label(series, exporter->job_label)), &job) || job == 0 ||
	    job > UINT32_MAX || (is_slice && exporter->metrics[kind].is_of_card))
		return false;
	node = find_node(scraped, series);
	buffer_add(&text, node);
	buffer_printf(&text, ":%s%s%s", promql_label(series, exporter->gpu_label),
		      *slice ? "." : "", slice);
	labels.name = intern_keep(&scraped->texts, buffer_span(&text));
	buffer_printf(&text, "\n%s\n%s\n%s", labels.cluster, labels.cluster_name, serial);
	device = MAP_ADD(&scraped->list, buffer_span(&text), &is_new);
	if (is_new) {
		/* NVIDIA's UUID is one GPU's alone, which a serial number need not be. */
		if (span_starts(span_of(serial), "GPU-") || span_starts(span_of(serial), "MIG-"))
			labels.gpu = intern_add_string(&scraped->texts, text.data + node.len);
		else
			labels.gpu = intern_add(&scraped->texts, buffer_span(&text));
		labels.has_known_node = known_nodes_find(scraped->nodes, node);
		*device = labels;
	}
	*found = (struct labelled){ (uint32_t)job, (uint32_t)(device - scraped->list.items) };
	return true;
}

void scraped_release(struct scraped *scraped)
{
	MAP_RELEASE(&scraped->list);
	intern_release(&scraped->texts);
}

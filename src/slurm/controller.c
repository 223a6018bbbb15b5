#include "gpuacct/slurm/controller.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/privacy.h"
#include "gpuacct/slurm/resources.h"
#include "gpuacct/slurm/sinfo.h"

#define LARGEST_CONFIG ((size_t)64 << 20)

static int ask(struct slurm *slurm, const char *line, const char *cluster, struct buffer *reply,
	       struct error *err)
{
	struct words command = words_of(line);

	if (*cluster)
		words_add(&command, "--clusters=%s", cluster);
	return slurm_ask(slurm, command, reply, err);
}

int controller_config(struct slurm *slurm, const char *cluster, struct buffer *config,
		      struct error *err)
{
	return ask(slurm, "scontrol show config", cluster, config, err);
}

bool controller_resumes_nodes(struct span config)
{
	return span_starts(config_value(config, "ResumeProgram"), "/");
}

bool controller_jobs(struct slurm *slurm, const char *cluster, struct intern *jobs)
{
	SCOPED(buffer) text = { 0 };
	struct span rest, line, job;
	struct error unused;
	bool is_whole =
		(geteuid() == 0 ||
		 (controller_config(slurm, cluster, &text, &unused) == 0 &&
		  privacy_of_controller(slurm, buffer_span(&text), "jobs") == PRIVACY_SHOWS)) &&
		ask(slurm, "squeue -a -h -r -t all -o %i|%A", cluster, &text, &unused) == 0;

	for (rest = buffer_span(&text); is_whole && span_split(&rest, '\n', &line);)
		while (span_split(&line, '|', &job))
			intern_add(jobs, span_trim(job));
	return is_whole;
}

int controller_nodes(struct slurm *slurm, const char *cluster, const char *name,
		     struct inventory *inventory, struct error *err)
{
	SCOPED(inventory) own = { 0 };
	SCOPED(buffer) text = { 0 };

	if (ask(slurm, "sinfo -a -N -o %N|%R|%G", cluster, &text, err) < 0 ||
	    sinfo_parse_reply(buffer_span(&text), name, &own, err) < 0)
		return -1;
	inventory_add_all(inventory, &own);
	return 0;
}

/* Free text, such as a Reason, comes later in the line, so the first such word is Slurm's own. */
static struct span node_value(struct span line, const char *key)
{
	struct span word;

	while (span_split(&line, ' ', &word))
		if (span_skip(&word, key))
			return word;
	return span_of("");
}

/* 0 if it has none. */
static int64_t node_number(struct span line, const char *key)
{
	int64_t number;

	return span_to_number(node_value(line, key), &number) ? LESSER(number, INT32_MAX) : 0;
}

/* Until CPUEfctv came in 22.05, CfgTRES had the CPUs of the cores that Slurm keeps from jobs. */
static int64_t cpus_kept_back(struct span line, int64_t cpus)
{
	const int64_t cores = node_number(line, "Sockets=") * node_number(line, "CoresPerSocket=");

	if (node_number(line, "CPUEfctv="))
		return 0;
	return node_number(line, "CoreSpecCount=") *
	       (cpus > cores ? node_number(line, "ThreadsPerCore=") : 1);
}

static bool read_size(struct span line, struct node *node)
{
	const struct span tres = node_value(line, "CfgTRES=");
	uint64_t cpus, memory;
	struct error unused;

	if (tres_amount(tres, "cpu", &cpus, &unused) < 0 ||
	    tres_amount(tres, "mem", &memory, &unused) < 0)
		return false;
	cpus /= TRES_ONE;
	memory /= TRES_ONE << 10;
	if (cpus == 0 || GREATER(cpus, memory) > UINT32_MAX)
		return false;
	line = span_between(line.ptr, tres.ptr); /* a Reason may name a key that the node lacks */
	node->cpus = (uint32_t)GREATER((int64_t)cpus - cpus_kept_back(line, (int64_t)cpus), 0);
	node->memory_mb =
		(uint32_t)GREATER((int64_t)memory - node_number(line, "MemSpecLimit="), 0);
	return node->cpus > 0;
}

size_t controller_parse_sizes(struct span text, const char *name, struct inventory *inventory)
{
	struct span line;
	size_t count = 0;

	while (span_split(&text, '\n', &line)) {
		struct node *node =
			span_starts(line, "NodeName=")
				? inventory_find(inventory, name, node_value(line, "NodeName="))
				: NULL;

		count += node && !node->cpus && read_size(line, node);
	}
	return count;
}

int controller_node_sizes(struct slurm *slurm, const char *cluster, const char *name,
			  struct inventory *inventory, struct error *err)
{
	SCOPED(buffer) text = { 0 };

	if (ask(slurm, "scontrol -a -o show node", cluster, &text, err) < 0)
		return -1;
	if (controller_parse_sizes(buffer_span(&text), name, inventory) == 0)
		return error_set(err, "scontrol shows no node's CfgTRES");
	return 0;
}

bool controller_name_in_file(struct intern *names)
{
	const char *path = io_variable("SLURM_CONF");
	int fd = open(path ? path : "/etc/slurm/slurm.conf", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	SCOPED(buffer) text = { 0 };
	struct span value = { 0 };
	OWNED char *name = NULL;
	bool has;

	if (fd >= 0 && io_read_all(fd, LARGEST_CONFIG, &text) == 0 &&
	    !span_contains(config_value(buffer_span(&text), "FederationParameters"), "fed_display"))
		value = config_value(buffer_span(&text), "ClusterName");
	name = facet_spell(FACET_CLUSTER, value.ptr ? value : span_of(""));
	has = intern_add(names, (struct span){ name, strcspn(name, " \t#\"") }) != 0;
	io_close(&fd);
	return has;
}

/*
 * With --nodelist, squeue would first load every node, and without --local the federation.
 * It fails for a job that ended minutes ago. An array's id also gives its other tasks.
 */
int controller_has_job_on(struct slurm *slurm, uint32_t job, const char *node, struct error *err)
{
	struct words command = words_of("squeue --local -a -h -o %A|%N");
	SCOPED(buffer) text = { 0 };
	SCOPED(intern) nodes = { 0 };
	struct span rest, line, id;
	int64_t listed;

	words_add(&command, "--jobs=%" PRIu32, job);
	if (slurm_ask(slurm, command, &text, err) < 0)
		return strstr(err->text, "Invalid job id") ? 0 : -1;
	for (rest = buffer_span(&text); span_split(&rest, '\n', &line);)
		if (span_split(&line, '|', &id) && span_to_number(span_trim(id), &listed) &&
		    listed == job && hostlist_expand(span_trim(line), &nodes, err) < 0)
			return -1;
	return intern_has(&nodes, node);
}

int64_t controller_gpus_on(struct slurm *slurm, const char *node, struct error *err)
{
	struct words command = words_of("sinfo -a -h -N -o %G");
	SCOPED(buffer) text = { 0 };
	struct holding holding;
	struct span rest, line;

	words_add(&command, "--nodes=%s", node);
	if (slurm_ask(slurm, command, &text, err) < 0)
		return -1;
	rest = buffer_span(&text);
	span_split(&rest, '\n', &line);
	if (line.len == 0)
		return error_set(err, "sinfo does not show %s", node);
	return gres_parse(span_trim(line), &holding, err) < 0
		       ? -1
		       : holding_total(&holding, RESOURCE_GPU);
}

#include "meter/record/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "gpuacct/base/child.h"
#include "gpuacct/base/io.h"
#include "gpuacct/slurm/commands.h"

enum {
	SYSTEMD_TIMEOUT_S = 5, /* longer than a reload, and well within UnkillableStepTimeout */
	LARGEST_LIST = 1 << 20,
};

/* With cgroup v1 there are several. */
static bool any_cgroup_has(const char *text)
{
	int fd = open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC);
	SCOPED(buffer) list = { 0 };
	bool has = fd >= 0 && io_read_all(fd, LARGEST_LIST, &list) == 0 &&
		   span_contains(buffer_span(&list), text);

	io_close(&fd);
	return has;
}

/* systemd-run cannot move a running process. At a shutdown, the scope ends before NFS does. */
static int ask_for_scope(struct child *busctl, const char *scope, struct error *err)
{
	OWNED char *path = io_find_program("busctl", getenv("PATH"));
	SCOPED(words) command = { 0 };

	words_add(&command, "%s", path ? path : "/usr/bin/busctl");
	words_add_all(&command, "call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
				"org.freedesktop.systemd1.Manager StartTransientUnit "
				"ssa(sv)a(sa(sv))");
	words_add(&command, "%s", scope);
	words_add_all(&command, "fail 3 PIDs au 1");
	words_add(&command, "%d", (int)getpid());
	words_add_all(&command, "CollectMode s inactive-or-failed After as 1 remote-fs.target 0");
	if (child_start(busctl,
			&(struct child_plan){ (const char *const *)command.list.items, NULL,
					      CHILD_NOTHING, CHILD_NOTHING, SYSTEMD_TIMEOUT_S },
			err) < 0)
		return -1;
	return child_finish(busctl, err);
}

/* systemd answers first, and moves the process afterwards. */
static int enter_scope(uint32_t job, struct error *err)
{
	SCOPED(buffer) scope = { 0 };
	struct child busctl;
	int result;

	buffer_printf(&scope, "gpuacct-record-%" PRIu32 "-%d.scope", job, (int)getpid());
	result = ask_for_scope(&busctl, scope.data, err);
	child_release(&busctl);
	while (!any_cgroup_has(scope.data)) {
		if (io_clock_ns() >= busctl.deadline_ns)
			return error_set(err, "systemd made no scope for it in %d s",
					 SYSTEMD_TIMEOUT_S);
		if (result < 0)
			return -1;
		usleep(5000);
	}
	return 0;
}

int record_cgroup_leave(uint32_t job, notice_printer *notice, struct error *err)
{
	bool has_systemd = access("/run/systemd/system", F_OK) == 0; /* as sd_booted(3) */
	bool has_failed = has_systemd && enter_scope(job, err) < 0;

	if (has_failed)
		error_advise(err, "see whether busctl status org.freedesktop.systemd1 answers");
	if (any_cgroup_has("/step_")) {
		if (!has_failed)
			error_set(err, "that takes systemd with cgroup v2; take RunInJob out of "
				       "PrologFlags");
		return error_prefix(err, "the recorder cannot leave the cgroup of the job's step");
	}
	if (has_failed) {
		error_prefix(err, "the recorder stays in slurmd's cgroup, where it can make "
				  "slurmd's restart fail");
		notice(err->text);
	}
	return 0;
}

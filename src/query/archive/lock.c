#include "query/archive/lock.h"

#include <inttypes.h>
#include <time.h>

#include "gpuacct/base/folder_lock.h"
#include "gpuacct/base/io.h"
#include "query/store.h"

/* A full disk fails every week alike. */
#define MOST_FAILURES_SAID 20

int archive_open(struct archive *archive, struct query *query, struct error *err)
{
	const int lock = folder_lock(query->archive, "another \"gpuacct archive\" is at work there",
				     query->slurm.timeout_s, query->notice, err);

	*archive = (struct archive){ query, .lock = lock };
	if (archive->lock < 0)
		return -1;
	query->taken = time(NULL);
	store_sweep(query->archive, true);
	return renames_load(&archive->renames, query->archive, err);
}

int archive_fail(struct archive *archive, const struct error *err)
{
	const uint32_t count = archive->failures.count;

	if (intern_add_string(&archive->failures, err->text) > count && count < MOST_FAILURES_SAID)
		archive->query->notice(err->text);
	return -1;
}

int archive_close(struct archive *archive, int result, const char *summary, struct error *err)
{
	const uint32_t failures = archive->failures.count;

	archive->query->progress("");
	intern_release(&archive->failures);
	renames_release(&archive->renames);
	io_close(&archive->lock);
	if (result < 0 || failures == 0)
		return result;
	error_set(err, "%s %s", archive->query->archive, summary);
	if (failures > MOST_FAILURES_SAID)
		error_advise(err, "%" PRIu32 " more failures were not shown",
			     failures - MOST_FAILURES_SAID);
	return -1;
}

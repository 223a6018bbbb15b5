/*
 * A file that is either whole or as it was. It is written under a hidden name
 * beside its target, then synced, then renamed. Syncing is a step of its own,
 * so that several files can all be safe before any of them is replaced.
 *
 * A link is followed, and an existing file keeps its mode and owner. A device
 * or a pipe cannot be replaced, so it is written directly.
 */
#pragma once

#include <sys/types.h>

#include "gpuacct/base/error.h"
#include "gpuacct/base/span.h"

/* All zero is a file that was never opened, which every call but write leaves alone. */
struct atomic_file {
	int fd;
	char *name; /* as the user gave it */
	char *target, *temporary;
};

/* Missing folders are created. `mode` is for a new file, before the umask. */
int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode, struct error *err);
int atomic_file_write(struct atomic_file *file, struct span bytes, struct error *err);
int atomic_file_sync(struct atomic_file *file, struct error *err);

/* Syncs first, unless that is done. */
int atomic_file_commit(struct atomic_file *file, struct error *err);

/* The same two steps with no sync, for a caller that sees to that itself. */
int atomic_file_close(struct atomic_file *file, struct error *err);
int atomic_file_rename(struct atomic_file *file, struct error *err);

/* Make any new name outlast a crash. Not every file system can, and the data is safe. */
void atomic_file_sync_name(const char *path);

/* Removes what was not committed. Call it after atomic_file_open(), even a failed one. */
void atomic_file_release(struct atomic_file *file);

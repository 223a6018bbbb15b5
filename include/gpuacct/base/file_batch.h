/*
 * Many files, of which none replaces another until all are written. They share one sync, since
 * one each would take longer than all else. Signals wait from the first file until the release.
 */
#pragma once

#include <signal.h>

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/base/memory.h"

/* All zero is empty. */
struct file_batch {
	VECTOR(struct atomic_file) files;
	sigset_t signals_before;
};

/* The path must be of a regular file, or of none yet. */
int file_batch_add(struct file_batch *batch, const char *path, struct span bytes,
		   struct error *err);

/* Two paths that turn out to be one file are an error, and the first one stays. */
int file_batch_commit(struct file_batch *batch, struct error *err);

/* Removes what was not committed. */
void file_batch_release(struct file_batch *batch);

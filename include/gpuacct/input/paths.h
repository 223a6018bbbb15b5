/* From what -r names to a list of files. */
#pragma once

#include <stdint.h>

#include "gpuacct/base/error.h"
#include "gpuacct/base/memory.h"

struct listed_file {
	char *path;
	int64_t size; /* -1 for "-", a pipe, and whatever else can be read only once */
};

/* All zero is empty. */
struct file_list {
	VECTOR(struct listed_file) files;
};

/*
 * Add a file, "-", or every regular file below a folder, in the order of their
 * names. Hidden ones are left out, since half-written dumps are among them.
 */
int file_list_add(struct file_list *list, const char *path, struct error *err);
void file_list_release(struct file_list *list);

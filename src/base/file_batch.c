#include "gpuacct/base/file_batch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/cleanup.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/map.h"

int file_batch_add(struct file_batch *batch, const char *path, struct span bytes, struct error *err)
{
	struct atomic_file *file;
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, "%s: cannot write: it is not a regular file", path);
	if (batch->files.count == 0)
		cleanup_hold_signals(&batch->signals_before);
	file = VECTOR_PUSH(&batch->files);
	if (atomic_file_open(file, path, 0666, err) < 0 || atomic_file_write(file, bytes, err) < 0)
		return -1;
	return atomic_file_close(file, err);
}

struct file_identity {
	uint64_t device, inode;
};

static struct file_identity identity_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return (struct file_identity){ 0 };
	return (struct file_identity){ status.st_dev, status.st_ino };
}

static int sync_file_system(const char *path, const char *name, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result = 0;

	if (fd < 0 || syncfs(fd) < 0)
		result = error_cannot_write(err, name);
	io_close(&fd);
	return result;
}

int file_batch_commit(struct file_batch *batch, struct error *err)
{
	MAP(const char *) written = { 0 };
	MAP(bool) devices = { 0 };
	int result = 0;

	VECTOR_EACH(file, &batch->files) {
		struct file_identity identity =
			identity_of(file->temporary ? file->temporary : file->name);
		bool is_new;

		*MAP_ADD(&written, BYTES_OF(identity), NULL) = file->name;
		MAP_ADD(&devices, BYTES_OF(identity.device), &is_new);
		if (is_new && result == 0 && file->temporary)
			result = sync_file_system(file->temporary, file->name, err);
	}
	/* A link, or a file system that ignores case, shows only once the first is in place. */
	for (size_t i = 0; i < batch->files.count && result == 0; i++) {
		struct atomic_file *file = &batch->files.items[i];
		struct file_identity identity = identity_of(file->name);
		const char **other = MAP_FIND(&written, BYTES_OF(identity));

		result = other ? error_set(err, "%s and %s are one file; give each its own", *other,
					   file->name)
			       : atomic_file_rename(file, err);
	}
	MAP_RELEASE(&written);
	MAP_RELEASE(&devices);
	return result;
}

void file_batch_release(struct file_batch *batch)
{
	VECTOR_EACH(file, &batch->files)
		atomic_file_release(file);
	if (batch->files.count)
		cleanup_resume_signals(&batch->signals_before);
	free(batch->files.items);
	*batch = (struct file_batch){ 0 };
}

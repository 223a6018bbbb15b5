#include "gpuacct/input/paths.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "gpuacct/base/buffer.h"

/* The folders that we are in, so that a link back to one is not followed for ever. */
struct trail {
	const struct trail *outer;
	dev_t device;
	ino_t inode;
};

static int add_folder(struct file_list *list, const char *path, const struct trail *trail,
		      struct error *err);

static int cannot_read(const char *path, struct error *err)
{
	return error_set(err, "%s: cannot read: %s", path, strerror(errno));
}

static void add_file(struct file_list *list, const char *path, int64_t size)
{
	*VECTOR_PUSH(&list->files) = (struct listed_file){ memory_copy_string(path), size };
}

static int add_path(struct file_list *list, const char *path, const struct trail *outer,
		    struct error *err)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return cannot_read(path, err);
	if (S_ISREG(status.st_mode))
		add_file(list, path, status.st_size);
	else if (!S_ISDIR(status.st_mode) && !outer)
		add_file(list, path, -1);
	if (!S_ISDIR(status.st_mode))
		return 0;
	for (const struct trail *step = outer; step; step = step->outer)
		if (step->device == status.st_dev && step->inode == status.st_ino)
			return 0;
	return add_folder(list, path, &(struct trail){ outer, status.st_dev, status.st_ino }, err);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Unlike alphasort(), the same in every locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int add_folder(struct file_list *list, const char *path, const struct trail *trail,
		      struct error *err)
{
	const char *last_slash = strrchr(path, '/'),
		   *slash = last_slash && !last_slash[1] ? "" : "/";
	struct buffer inner = { 0 };
	struct dirent **entries;
	int count = scandir(path, &entries, is_visible, by_name), result = 0;

	if (count < 0)
		return cannot_read(path, err);
	for (int i = 0; i < count; i++) {
		buffer_reset(&inner);
		buffer_printf(&inner, "%s%s%s", path, slash, entries[i]->d_name);
		if (result == 0)
			result = add_path(list, buffer_string(&inner), trail, err);
		free(entries[i]);
	}
	free(entries);
	buffer_release(&inner);
	return result;
}

int file_list_add(struct file_list *list, const char *path, struct error *err)
{
	size_t before = list->files.count;

	if (strcmp(path, "-") == 0)
		add_file(list, path, -1);
	else if (add_path(list, path, NULL, err) < 0)
		return -1;
	if (list->files.count == before)
		return error_set(err, "%s: the folder is empty; name one that has dumps in it",
				 path);
	return 0;
}

void file_list_release(struct file_list *list)
{
	VECTOR_EACH(file, &list->files)
		free(file->path);
	free(list->files.items);
	*list = (struct file_list){ 0 };
}

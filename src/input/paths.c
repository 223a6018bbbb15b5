#include "gpuacct/input/paths.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static void add_file(struct file_list *list, const char *path, int64_t size)
{
	*VECTOR_PUSH(&list->files) = (struct listed_file){ memory_copy_string(path), size };
}

/* Unlike strcoll(), the same in every locale. */
static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int add_tree(struct file_list *list, char *path, struct error *err)
{
	FTS *tree = fts_open((char *[]){ path, NULL }, FTS_LOGICAL, by_name);
	int result = tree ? 0 : error_set(err, "%s: cannot read: %s", path, strerror(errno));

	for (FTSENT *entry; result == 0 && (entry = fts_read(tree));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_errno || entry->fts_info == FTS_SLNONE)
			result = error_set(err, "%s: cannot read: %s", entry->fts_path,
					   strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
		else if (entry->fts_info == FTS_F)
			add_file(list, entry->fts_path, entry->fts_statp->st_size);
		else if (entry->fts_info == FTS_DEFAULT && entry->fts_level == 0)
			add_file(list, path, -1);
	}
	if (tree)
		fts_close(tree);
	if (result < 0)
		err->may_pass = true;
	return result;
}

int file_list_add(struct file_list *list, const char *path, struct error *err)
{
	size_t before = list->files.count;
	OWNED char *own = memory_copy_string(path);
	int result = 0;

	if (strcmp(path, "-") == 0)
		add_file(list, path, -1);
	else
		result = add_tree(list, own, err);
	if (result == 0 && list->files.count == before)
		return error_set(err, "%s: the folder is empty; name one that has dumps in it",
				 path);
	return result;
}

void file_list_release(struct file_list *list)
{
	VECTOR_EACH(file, &list->files)
		free(file->path);
	free(list->files.items);
	*list = (struct file_list){ 0 };
}

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "gpuacct/base/io.h"
#include "gpuacct/input/input.h"
#include "gpuacct/tables/table_file.h"
#include "journal/record.h"
#include "journal/runs_file.h"

#define LARGEST_KEPT ((size_t)1 << 30)

int journal_file_read(const char *path, struct file_sum *file, struct buffer *text,
		      struct error *err)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char block[1 << 16];
	ssize_t got = -1;

	file->size = file->sum = 0;
	while (fd >= 0 && (got = io_read(fd, block, sizeof(block))) > 0) {
		file->size += got;
		file->sum = record_sum(file->sum, (struct span){ block, (size_t)got });
		if (text && text->len < LARGEST_KEPT)
			buffer_add(text, (struct span){ block, (size_t)got });
	}
	if (got < 0 && errno == ENOENT)
		error_set(err, "it is missing; " RESTORE);
	else if (got < 0)
		error_cannot_read(err);
	io_close(&fd);
	return got < 0 ? error_prefix(err, "%s", path) : 0;
}

static const char *path_of(struct books *books, int month, const char *name)
{
	SCOPED(buffer) path = { 0 };

	buffer_printf(&path, "%s/%s/%s", books->path, month_label(month).text, name);
	return intern_keep(&books->texts, buffer_span(&path));
}

static int read_other_files(struct books *books, struct closed_month *closed,
			    const struct month_files *files, struct error *err)
{
	VECTOR_EACH(stated, &files->list) {
		const char *path = path_of(books, closed->month, stated->name);
		const bool has_rates =
			strcmp(stated->name, RATES_FILE) == 0 && !closed->tables.rates.path;
		SCOPED(buffer) text = { 0 };
		struct file_sum found;

		if (journal_file_read(path, &found, has_rates ? &text : NULL, err) < 0)
			return -1;
		if (found.size != stated->size || found.sum != stated->sum)
			return error_set(err, "%s: it was %s; " RESTORE, path,
					 found.size < stated->size ? "cut or altered" : "altered");
		if (has_rates && table_text_read(buffer_span(&text), path, TABLE_RATES,
						 &closed->tables, err) < 0)
			return -1;
	}
	return closed->tables.rates.path ? 0
					 : error_set(err, "%s: it names no rates; " RESTORE,
						     path_of(books, closed->month, RECORD_FILE));
}

/* Each month but the first has the sum of the one before, so none can go unnoticed. */
static int check_place(const struct books *books, const struct closed_month *closed, int month,
		       const struct month_files *files, struct error *err)
{
	const struct closed_month *before = closed > books->months.items ? closed - 1 : NULL;
	const struct time_text label = month_label(month);

	if (closed->month != month)
		return error_set(err, "%s/%s: it holds %s; " RESTORE, books->path, label.text,
				 month_label(closed->month).text);
	if (files->has_previous && (!before || before->month != month - 1))
		return error_set(err,
				 "%s/%s: it is missing, though %s was closed after it; " RESTORE,
				 books->path, month_label(month - 1).text, label.text);
	if (before && (!files->has_previous || before->sum != files->previous_sum))
		return error_set(err,
				 "%s/%s: it is not the month that %s was closed after; " RESTORE,
				 books->path, month_label(before->month).text, label.text);
	return 0;
}

static int read_month(struct books *books, int month, struct error *err)
{
	const char *path = path_of(books, month, RECORD_FILE);
	struct closed_month *closed = VECTOR_PUSH(&books->months);
	SCOPED(month_files) files = { 0 };
	SCOPED(buffer) text = { 0 };
	struct file_sum unused;

	*closed = (struct closed_month){ 0 };
	if (journal_file_read(path, &unused, &text, err) < 0)
		return -1;
	if (record_read(buffer_span(&text), &books->texts, closed, &files, err) < 0)
		return error_prefix(err, "%s", path);
	return check_place(books, closed, month, &files, err) < 0
		       ? -1
		       : read_other_files(books, closed, &files, err);
}

int journal_read(struct books *books, const char *path, struct error *err)
{
	struct dirent **names = NULL;
	const int count = scandir(path, &names, NULL, alphasort);
	int result = 0, month;

	*books = (struct books){ .path = path };
	if (count < 0 && errno != ENOENT) {
		error_cannot_read(err);
		return error_prefix(err, "the journal %s", path);
	}
	for (int i = 0; i < count; i++) {
		if (result == 0 && month_parse(span_of(names[i]->d_name), &month))
			result = read_month(books, month, err);
		free(names[i]);
	}
	free(names);
	return result;
}

static int read_listing(const char *path, struct billed_runs *billed, struct error *err)
{
	SCOPED(input) input = { 0 };
	SCOPED(buffer) text = { 0 };
	struct span more;

	if (input_open(&input, path, err) < 0)
		return -1;
	do {
		if (input_peek(&input, 1, &more, err) < 0)
			return -1;
		buffer_add(&text, more);
		input_skip(&input, more.len);
	} while (more.len);
	return runs_file_read(buffer_span(&text), billed)
		       ? 0
		       : error_set(err, "%s: it was altered; " RESTORE, path);
}

int journal_read_runs(const struct books *books, const struct closed_month *closed,
		      struct billed_runs *billed, struct error *err)
{
	VECTOR_EACH(later, &books->months) {
		VECTOR_EACH(listed, &later->listed) {
			SCOPED(buffer) path = { 0 };

			if (*listed != closed->month)
				continue;
			buffer_printf(&path, "%s/%s/" RUNS_PREFIX "%s" RUNS_SUFFIX, books->path,
				      month_label(later->month).text, month_label(*listed).text);
			if (read_listing(path.data, billed, err) < 0)
				return -1;
		}
	}
	billed_runs_sort_new(billed);
	billed->known_count = billed->runs.count;
	return 0;
}

/* A month is written under a hidden name, and is closed by the one rename that gives it its own. */
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/folder_lock.h"
#include "gpuacct/base/io.h"
#include "gpuacct/input/compress.h"
#include "gpuacct/render/bills_csv.h"
#include "journal/record.h"
#include "journal/runs_file.h"

struct month_writer {
	const struct books *books;
	const struct closed_month *closed;
	struct buffer folder; /* the hidden one */
	struct month_files files;
};

void journal_draft_add_runs(struct journal_draft *draft, int month, struct billed_runs *billed)
{
	struct run_listing listing = { .month = month };

	runs_file_write(billed, &listing.text);
	if (listing.text.len)
		*VECTOR_PUSH(&draft->listings) = listing;
}

void journal_draft_release(struct journal_draft *draft)
{
	VECTOR_EACH(listing, &draft->listings)
		buffer_release(&listing->text);
	free(draft->listings.items);
}

/* The sum is of what can be read back. */
static int write_file(struct month_writer *writer, const char *name, struct span bytes,
		      struct error *err)
{
	struct file_sum *sum = VECTOR_PUSH(&writer->files.list);
	SCOPED(buffer) path = { 0 };
	SCOPED(atomic_file) file = { 0 };
	struct compressor out = { 0 };
	bool has_failed;

	snprintf(sum->name, sizeof(sum->name), "%s", name);
	buffer_printf(&path, "%s/%s", writer->folder.data, name);
	has_failed = atomic_file_open(&file, path.data, 0600, err) < 0 ||
		     compress_open(&out, &file, NULL, err) < 0 ||
		     compress_write(&out, bytes, err) < 0 || compress_finish(&out, err) < 0 ||
		     atomic_file_commit(&file, err) < 0;
	compress_release(&out);
	return has_failed ? -1 : journal_file_read(path.data, sum, NULL, err);
}

static int write_files(struct month_writer *writer, const struct journal_draft *draft,
		       struct error *err)
{
	const struct closed_month *closed = writer->closed, *before = books_last(writer->books);
	SCOPED(buffer) text = { 0 };

	render_bills_csv(&closed->lines, &text);
	if (write_file(writer, BILLS_FILE, buffer_span(&text), err) < 0 ||
	    write_file(writer, RATES_FILE, buffer_span(&closed->tables.rates.text), err) < 0)
		return -1;
	VECTOR_EACH(listing, &draft->listings) {
		buffer_reset(&text);
		buffer_printf(&text, RUNS_PREFIX "%s" RUNS_SUFFIX,
			      month_label(listing->month).text);
		if (write_file(writer, text.data, buffer_span(&listing->text), err) < 0)
			return -1;
	}
	writer->files.has_previous = before != NULL;
	writer->files.previous_sum = before ? before->sum : 0;
	buffer_reset(&text);
	record_write(closed, &writer->files, &text);
	return write_file(writer, RECORD_FILE, buffer_span(&text), err);
}

/* What a run that failed or was killed has left. */
static void remove_folder(const char *path)
{
	DIR *folder = opendir(path);

	for (struct dirent *file; folder && (file = readdir(folder));)
		unlinkat(dirfd(folder), file->d_name, 0);
	if (folder)
		closedir(folder);
	rmdir(path);
}

static int write_month(const struct books *books, const struct closed_month *closed,
		       const struct journal_draft *draft, struct error *err)
{
	struct month_writer writer = { books, .closed = closed };
	SCOPED(buffer) target = { 0 };
	int result;

	buffer_printf(&writer.folder, "%s/.closing", books->path);
	buffer_printf(&target, "%s/%s", books->path, month_label(closed->month).text);
	remove_folder(writer.folder.data);
	result = mkdir(writer.folder.data, 0700) < 0 ? error_cannot_write(err, writer.folder.data)
						     : write_files(&writer, draft, err);
	if (result == 0 && rename(writer.folder.data, target.data) < 0)
		result = error_cannot_write(err, target.data);
	remove_folder(writer.folder.data);
	atomic_file_sync_name(target.data);
	buffer_release(&writer.folder);
	month_files_release(&writer.files);
	return result < 0 ? error_advise(err, "%s is still open", month_label(closed->month).text)
			  : 0;
}

static bool have_same_bills(const struct closed_month *a, const struct closed_month *b)
{
	SCOPED(buffer) of_a = { 0 }, of_b = { 0 };

	render_bills_csv(&a->lines, &of_a);
	render_bills_csv(&b->lines, &of_b);
	return span_equal(buffer_span(&of_a), buffer_span(&of_b)) &&
	       strcmp(a->payer_key, b->payer_key) == 0;
}

static int write_unless_overtaken(const struct books *books, const struct closed_month *closed,
				  const struct journal_draft *draft, struct error *err)
{
	SCOPED(books) now = { 0 };
	const struct closed_month *same;

	if (journal_read(&now, books->path, err) < 0)
		return -1;
	if (now.months.count == books->months.count &&
	    (!books_last(books) || books_last(&now)->sum == books_last(books)->sum))
		return write_month(books, closed, draft, err);
	same = books_find(&now, closed->month);
	if (same && have_same_bills(same, closed))
		return 0;
	return error_set(err,
			 "%s: another run has closed %s meanwhile, and nothing was sent; run this "
			 "again for the bills that stand",
			 books->path, same ? month_label(closed->month).text : "a month");
}

int journal_write(const struct books *books, const struct closed_month *closed,
		  const struct journal_draft *draft, int timeout_s, struct error *err)
{
	int lock = folder_lock(books->path, "another run is closing a month there", timeout_s, NULL,
			       err);
	const int result = lock < 0 ? -1 : write_unless_overtaken(books, closed, draft, err);

	io_close(&lock);
	return result;
}

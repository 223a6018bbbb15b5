#include "gpuacct/busy/records.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/input/input.h"

/* `until` is last because any part of it is less than `since`: no cut line passes for whole. */
#define HEADER                                                                                     \
	"cluster,gpu,job,measured_seconds,busy_ms,peak_memory_bytes,energy_seconds,"               \
	"energy_joules,since,until"

enum {
	LONGEST_LINE = 4096
};

/* The columns after the two names. */
enum record_number {
	JOB,
	MEASURED,
	BUSY_MS,
	PEAK_MEMORY,
	METERED,
	JOULES,
	SINCE,
	UNTIL,
	NUMBER_COUNT
};

struct record_reader {
	struct window window;
	struct reading_set *set;
	struct warnings *warnings;
};

static bool is_possible(const int64_t numbers[NUMBER_COUNT])
{
	int64_t length = numbers[UNTIL] - numbers[SINCE];

	return numbers[JOB] <= UINT32_MAX && numbers[UNTIL] <= UINT32_MAX && length > 0 &&
	       length <= RECORD_S && numbers[MEASURED] <= length && numbers[METERED] <= length &&
	       numbers[BUSY_MS] <= 1000 * numbers[MEASURED] &&
	       numbers[JOULES] <= MOST_READ_WATTS * numbers[METERED];
}

bool records_can_name(struct span name)
{
	for (size_t i = 0; i < name.len; i++)
		if (name.ptr[i] <= ' ' || name.ptr[i] > '~' || strchr("\",/", name.ptr[i]))
			return false;
	return name.len > 0;
}

/* In lower case, as Slurm spells its clusters. */
static uint32_t add_cluster(struct intern *names, struct span cluster)
{
	OWNED char *lower = span_copy_lower(cluster);

	return intern_add_string(names, lower);
}

/* Returns NULL, or what is wrong with the line. Further columns are left to later releases. */
static const char *take_line(struct record_reader *reader, struct span line)
{
	struct span cluster, gpu, cell;
	int64_t numbers[NUMBER_COUNT];

	if (line.len == 0 || span_starts(line, HEADER))
		return NULL;
	if (!span_split(&line, ',', &cluster) || !span_split(&line, ',', &gpu))
		return "is cut short, or has no commas between its cells";
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		if (!span_split(&line, ',', &cell) || !span_to_number(cell, &numbers[i]))
			return "is cut short, or has more than digits in a number";
	if (!records_can_name(cluster) || !records_can_name(gpu))
		return "has a name that is empty, quoted or not plain ASCII";
	if (!is_possible(numbers))
		return "is cut short or damaged";
	if (windows_meet(reader->window, (struct window){ numbers[SINCE], numbers[UNTIL] }))
		*VECTOR_PUSH(&reader->set->readings) = (struct reading){
			.cluster = add_cluster(&reader->set->names, cluster),
			.gpu = intern_add(&reader->set->names, gpu),
			.job = (uint32_t)numbers[JOB],
			.since = (uint32_t)numbers[SINCE],
			.until = (uint32_t)numbers[UNTIL],
			.measured = (uint32_t)numbers[MEASURED],
			.metered = (uint32_t)numbers[METERED],
			.busy_ms = (uint64_t)numbers[BUSY_MS],
			.peak_memory = (uint64_t)numbers[PEAK_MEMORY],
			.joules = (uint64_t)numbers[JOULES],
		};
	return NULL;
}

/* A line that is too long, such as the zeros that a crash leaves, is passed over in parts. */
static int take_lines(struct record_reader *reader, struct input *input, struct error *err)
{
	bool is_rest = false;

	for (size_t number = 1;; number += !is_rest) {
		struct span text, line;
		const char *fault = NULL;

		if (input_peek(input, LONGEST_LINE + 1, &text, err) < 0)
			return -1;
		if (text.len == 0)
			return 0;
		span_split(&text, '\n', &line);
		if (!is_rest)
			fault = line.len > LONGEST_LINE ? "is too long"
							: take_line(reader, span_trim(line));
		if (fault)
			warnings_add(reader->warnings, WARNING_ROWS_SKIPPED, 1,
				     "%s:%zu: a record of busy time %s", input->name, number,
				     fault);
		is_rest = !text.ptr;
		input_skip(input, line.len + !is_rest);
	}
}

int records_read_file(const char *path, struct window window, struct reading_set *into,
		      struct warnings *warnings, struct error *err)
{
	struct record_reader reader = { window, into, warnings };
	SCOPED(input) input = { 0 };

	return input_open(&input, path, err) < 0 ? -1 : take_lines(&reader, &input, err);
}

typedef int entry_reader(struct record_reader *reader, const char *path, const char *name,
			 struct error *err);

/* Hidden names are left out, since the files that rsync has half copied are among them. */
static int read_entries(struct record_reader *reader, const char *folder, entry_reader *read_entry,
			struct error *err)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort), result = 0;
	SCOPED(buffer) path = { 0 };

	if (count < 0)
		return error_set(err, "%s: cannot read the records: %s%s", folder, strerror(errno),
				 errno == EACCES ? "; gpuacct-record(8) tells how to let you in"
						 : "");
	for (int i = 0; i < count; i++) {
		buffer_reset(&path);
		buffer_printf(&path, "%s/%s", folder, entries[i]->d_name);
		if (result == 0 && entries[i]->d_name[0] != '.')
			result = read_entry(reader, path.data, entries[i]->d_name, err);
		free(entries[i]);
	}
	free((void *)entries);
	return result;
}

static int read_node(struct record_reader *reader, const char *path, const char *name,
		     struct error *err)
{
	(void)name;
	return records_read_file(path, reader->window, reader->set, reader->warnings, err);
}

static int read_day(struct record_reader *reader, const char *path, const char *name,
		    struct error *err)
{
	struct span rest = span_of(name);
	int64_t year, month, day, since;
	struct date date;

	if (!span_take_digits(&rest, 4, 4, &year) || !span_skip(&rest, "-") ||
	    !span_take_digits(&rest, 2, 2, &month) || !span_skip(&rest, "-") ||
	    !span_take_digits(&rest, 2, 2, &day) || rest.len)
		return 0;
	date = (struct date){ (int)year, (int)month, (int)day };
	if (!calendar_is_valid(date))
		return 0;
	since = calendar_day(date) * DAY_S;
	return windows_meet(reader->window, (struct window){ since, since + DAY_S })
		       ? read_entries(reader, path, read_node, err)
		       : 0;
}

int records_read(const char *dir, struct window window, struct reading_set *into,
		 struct warnings *warnings, struct error *err)
{
	struct record_reader reader = { window, into, warnings };

	return read_entries(&reader, dir, read_day, err);
}

/* Two writers may both add the header or the line break, which the reader does not mind. */
static int append_line(int fd, const struct intern *names, const struct reading *reading)
{
	SCOPED(buffer) text = { 0 };
	struct stat status;
	char last = '\n';

	if (fstat(fd, &status) < 0 ||
	    (status.st_size && pread(fd, &last, 1, status.st_size - 1) < 0))
		return -1;
	buffer_printf(&text,
		      "%s%s,%s,%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu32 ",%" PRIu64
		      ",%" PRIu32 ",%" PRIu32 "\n",
		      status.st_size == 0 ? HEADER "\n"
		      : last == '\n'	  ? ""
					  : "\n",
		      intern_string(names, reading->cluster), intern_string(names, reading->gpu),
		      reading->job, reading->measured, reading->busy_ms, reading->peak_memory,
		      reading->metered, reading->joules, reading->since, reading->until);
	return io_write_all(fd, buffer_span(&text));
}

/* The top folder alone is private, so that one chmod opens the records. */
static int append_to(const char *top, const char *path, const struct intern *names,
		     const struct reading *reading)
{
	int fd = io_make_parents(top, 0700) < 0 || io_make_parents(path, 0755) < 0
			 ? -1
			 : open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	int result = fd < 0 ? -1 : append_line(fd, names, reading);

	/* NFS reports a full disk only now. */
	return fd >= 0 && close(fd) < 0 ? -1 : result;
}

int records_append(const char *dir, const struct intern *names, const struct reading *reading,
		   struct error *err)
{
	struct date date = calendar_date(reading->since / DAY_S);
	const char *gpu = intern_string(names, reading->gpu);
	SCOPED(buffer) top = { 0 }, path = { 0 };

	buffer_printf(&top, "%s/", dir);
	buffer_printf(&path, "%s/%04d-%02d-%02d/%s.%.*s.csv", dir, date.year, date.month, date.day,
		      intern_string(names, reading->cluster), (int)strcspn(gpu, ":"), gpu);
	if (append_to(top.data, path.data, names, reading) < 0)
		return error_cannot_write(err, path.data);
	return 0;
}

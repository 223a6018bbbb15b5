/* What a dump tells without its rows being read. */
#include "gpuacct/dump/dump.h"

#include <fcntl.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/input/input.h"

#define END_NOTE "#end "
#define END_MARK "\n" END_NOTE
#define TAIL_LEN 4096

/* In a row of either version, from 0. */
enum {
	CLUSTER_CELL = 7,
	START_CELL = 15
};

/* Take the header and the version's line. Returns 0 for what does not begin as a dump. */
static int64_t take_version(struct input *input)
{
	struct span text, rest, line;
	struct error unused;
	int64_t version = 0;

	if (input_peek(input, 1, &text, &unused) < 0)
		return 0;
	rest = text;
	if (take_line(&rest, &line) && span_contains(line, "|StartEpoch|") &&
	    take_line(&rest, &line) && span_skip(&line, "#gpuacct "))
		span_to_number(line, &version);
	input_skip(input, text.len - rest.len);
	return version;
}

int64_t dump_version_of(const char *path)
{
	SCOPED(input) input = { 0 };
	struct error unused;

	return input_open(&input, path, &unused) == 0 ? take_version(&input) : 0;
}

/* Returns whether they were all there. */
static bool take_notes(struct input *input, struct buffer *notes)
{
	struct error unused;
	struct span text;

	for (size_t least = 1;
	     input_peek(input, least, &text, &unused) == 0 && text.len >= least;) {
		const char *end = memchr(text.ptr, '\n', text.len);

		if (*text.ptr != '#' || span_starts(text, END_NOTE))
			return true;
		least = end ? 1 : text.len + 1;
		if (least > LONGEST_RECORD)
			break;
		if (end) {
			buffer_add(notes, span_between(text.ptr, end + 1));
			input_skip(input, (size_t)(end + 1 - text.ptr));
		}
	}
	return false;
}

bool dump_read_head(const char *path, struct dataset *head)
{
	SCOPED(buffer) notes = { 0 };
	SCOPED(input) input = { 0 };
	struct error unused;
	int64_t version = input_open(&input, path, &unused) == 0 ? take_version(&input) : 0;
	bool is_read = version >= 1 && version <= DUMP_VERSION && take_notes(&input, &notes) &&
		       dump_notes_read(buffer_span(&notes), path, 0, head, &unused) == 0;

	return is_read && head->sources.count;
}

static bool began_in_a_source(struct span row, const struct dataset *head)
{
	SCOPED(cells) cells = { 0 };
	int64_t start;
	bool began = false;

	cells_split(&cells, row, span_of("|"));
	if (cells_count(&cells) > START_CELL &&
	    span_to_number(cells_at(&cells, START_CELL), &start)) {
		OWNED char *cluster = span_copy(cells_at(&cells, CLUSTER_CELL));

		VECTOR_EACH(source, &head->sources)
			began |= window_has(source->window, start) &&
				 filter_passes(&source->filter, FACET_CLUSTER, cluster);
	}
	return began;
}

/* Rows are in the order of their jobs, so the last ones began in their own dump's time. */
static bool tail_is_its_own(const char *path, const struct dataset *head)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[TAIL_LEN];
	struct span tail = { bytes, 0 }, line;
	bool is_own = false;

	if (fd >= 0 && lseek(fd, -TAIL_LEN, SEEK_END) > 0 &&
	    io_read(fd, bytes, TAIL_LEN) == TAIL_LEN)
		tail.len = TAIL_LEN;
	io_close(&fd);
	take_line(&tail, &line);
	while (take_line(&tail, &line) && !span_starts(line, "#"))
		is_own |= began_in_a_source(line, head);
	return is_own && tail.len == 0 && span_starts(line, END_NOTE);
}

static bool has_one_end(const char *path)
{
	const size_t longest_mark = 32;
	SCOPED(input) input = { 0 };
	struct error unused;
	struct span text;
	bool has = false;
	int result = input_open(&input, path, &unused);

	while (result == 0 && input_peek(&input, 2 * longest_mark, &text, &unused) == 0) {
		const char *mark = memmem(text.ptr, text.len, END_MARK, strlen(END_MARK));
		const size_t before = mark ? (size_t)(mark - text.ptr)
					   : text.len - LESSER(text.len, longest_mark);

		if (before == 0) {
			has = mark && input_ends_within(&input, longest_mark) &&
			      text.ptr[text.len - 1] == '\n';
			break;
		}
		input_skip(&input, before);
	}
	return has;
}

/* Only a file whose end is in doubt, or is compressed, is searched through. */
bool dump_is_alone(const char *path, const struct dataset *head)
{
	return tail_is_its_own(path, head) || has_one_end(path);
}

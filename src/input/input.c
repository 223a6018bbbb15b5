#include "gpuacct/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/input/compress.h"

enum {
	PIPE_STEP = 65536,
	FIRST_LOOK = 4096,
};

/* A pipe cannot be wound back over its magic bytes, so we pass its bytes on ourselves. */
static int feed_unpacker(struct input *input, struct error *err)
{
	struct child *child = &input->unpacker;
	struct buffer *packed = &input->packed;

	while (child->input >= 0) {
		struct pollfd watched[] = { { child->output, POLLIN, 0 },
					    { child->input, POLLOUT, 0 } };
		ssize_t done;

		if (input->packed_sent == packed->len) {
			buffer_reset(packed);
			input->packed_sent = 0;
			done = io_read(input->fd, buffer_reserve(packed, PIPE_STEP), PIPE_STEP);
			if (done < 0)
				return error_cannot_read(err);
			if (done == 0)
				io_close(&child->input);
			buffer_set_length(packed, (size_t)done);
			continue;
		}
		if (poll(watched, ARRAY_LEN(watched), -1) < 0 && errno != EINTR)
			return error_cannot_read(err);
		if (watched[0].revents)
			break;
		done = write(child->input, packed->data + input->packed_sent,
			     packed->len - input->packed_sent);
		if (done >= 0)
			input->packed_sent += (size_t)done;
		else if (errno != EAGAIN && errno != EINTR)
			io_close(&child->input);
	}
	return 0;
}

static int is_damaged(struct error *err)
{
	error_prefix(err, "the compressed file is damaged");
	return error_advise(err, "restore it, or save the period again");
}

static ssize_t read_unpacked(struct input *input, char *into, size_t room, struct error *err)
{
	ssize_t got;

	if (feed_unpacker(input, err) < 0)
		return -1;
	got = child_read(&input->unpacker, into, room, err);
	return got == 0 && child_finish(&input->unpacker, err) < 0 ? is_damaged(err) : got;
}

static ssize_t read_file(struct input *input, char *into, size_t room, struct error *err)
{
	ssize_t got = io_read(input->fd, into, room);
	struct stat status;

	if (got < 0)
		return error_cannot_read(err);
	if (got == 0 && input->size > 0 && fstat(input->fd, &status) == 0 &&
	    (status.st_size < input->size || lseek(input->fd, 0, SEEK_CUR) > status.st_size))
		return error_set(err, "the file shrank while it was being read; try again when "
				      "nothing is writing to it");
	return got;
}

/* Files that were joined with cat are several streams, and total_in is 0 only between two. */
static ssize_t read_gzip(struct input *input, char *into, size_t room, struct error *err)
{
	z_stream *gzip = input->gzip;

	gzip->next_out = (Bytef *)into;
	gzip->avail_out = (uInt)LESSER(room, INT32_MAX);
	while (gzip->next_out == (Bytef *)into) {
		int status;

		if (gzip->avail_in == 0) {
			char *packed = buffer_reserve(&input->packed, PIPE_STEP);
			ssize_t got = read_file(input, packed, PIPE_STEP, err);

			if (got < 0 || (got == 0 && gzip->total_in == 0))
				return got;
			gzip->next_in = (Bytef *)packed;
			gzip->avail_in = (uInt)got;
		}
		status = inflate(gzip, Z_NO_FLUSH);
		if (status == Z_STREAM_END) {
			inflateReset(gzip);
		} else if (status == Z_DATA_ERROR && gzip->total_in <= strlen(GZIP_MAGIC)) {
			return error_set(
				err, "bytes that are not gzip, such as padding, follow the "
				     "compressed data; unpack it with zcat, and heed any warning");
		} else if (status != Z_OK) {
			error_set(err, "%s", gzip->msg ? gzip->msg : "it is cut short");
			return is_damaged(err);
		}
	}
	return (char *)gzip->next_out - into;
}

static ssize_t read_bytes(struct input *input, char *into, size_t room, struct error *err)
{
	if (input->gzip)
		return read_gzip(input, into, room, err);
	if (input->child == &input->unpacker)
		return read_unpacked(input, into, room, err);
	return input->child ? child_read(input->child, into, room, err)
			    : read_file(input, into, room, err);
}

/* Leaves a character that is not yet whole in `units`. */
static int convert_utf16(struct input *input, struct error *err)
{
	struct buffer *units = &input->units;
	size_t left = units->len, room = 2 * left;
	char *from = units->data, *first = buffer_reserve(&input->text, room), *to = first;
	bool is_invalid =
		iconv(input->utf16, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;

	input->utf16_lines += count_byte(span_between(first, to), '\n');
	buffer_set_length(&input->text, (size_t)(to - input->text.data));
	memmove(units->data, from, left);
	buffer_set_length(units, left);
	if (is_invalid || (input->is_drained && left))
		return error_set(err,
				 "line %zu has half of a UTF-16 character, so it is damaged or cut "
				 "short; mend it, or save the file again as UTF-8",
				 input->utf16_lines + 1);
	return 0;
}

static void turn_cr_to_lf(struct buffer *text, size_t from)
{
	for (size_t at = from; at < text->len; at++)
		if (text->data[at] == '\r')
			text->data[at] = '\n';
}

/* Read until `text` holds `wanted` bytes or there are no more. */
static int fill(struct input *input, size_t wanted, struct error *err)
{
	struct buffer *raw = input->utf16 ? &input->units : &input->text;
	size_t before = input->text.len;

	while (!input->is_drained && input->text.len < wanted) {
		size_t room = wanted - input->text.len;
		ssize_t got =
			read_bytes(input, buffer_reserve(raw, room + INPUT_PADDING), room, err);

		if (got < 0)
			return -1;
		buffer_set_length(raw, raw->len + (size_t)got);
		input->is_drained = got == 0;
		if (input->utf16 && convert_utf16(input, err) < 0)
			return -1;
	}
	if (input->has_bare_cr)
		turn_cr_to_lf(&input->text, before);
	buffer_reserve(&input->text, INPUT_PADDING);
	return 0;
}

static void start_gzip(struct input *input)
{
	input->packed = input->text;
	input->text = (struct buffer){ 0 };
	input->is_drained = false;
	input->gzip = memory_zeroed(1, sizeof(*input->gzip));
	input->gzip->next_in = (Bytef *)input->packed.data;
	input->gzip->avail_in = (uInt)input->packed.len;
	if (inflateInit2(input->gzip, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
}

static int start_unpacking(struct input *input, const char *program, struct error *err)
{
	bool is_wound_back =
		input->size >= 0 && lseek(input->fd, -(off_t)input->text.len, SEEK_CUR) >= 0;

	if (!is_wound_back)
		buffer_add(&input->packed, buffer_span(&input->text));
	buffer_reset(&input->text);
	input->is_drained = false;
	input->child = &input->unpacker;
	return compress_start_unpacking(input->child, program,
					is_wound_back ? input->fd : CHILD_PIPE, err);
}

/* iconv takes the order of the bytes from the mark. */
static int start_utf16(struct input *input, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return error_set(err, "the C library cannot read UTF-16; save it as UTF-8");
	input->utf16 = converter;
	input->units = input->text;
	input->text = (struct buffer){ 0 };
	return convert_utf16(input, err) < 0 ? -1 : fill(input, FIRST_LOOK, err);
}

static int refuse_other_formats(struct span text, struct error *err)
{
	if (span_starts(text, "PK\x03\x04") || span_starts(text, "\xd0\xcf\x11\xe0"))
		return error_set(err, "this is a binary workbook or a zip archive, not text; save "
				      "the sheet as CSV, or unzip it");
	if (span_starts(text, "BZh") && text.len > 10 && memcmp(text.ptr + 4, "1AY&SY", 6) == 0)
		return error_set(err, "bzip2 is not read; use bzcat FILE | gpuacct -r -");
	return 0;
}

static int recognise(struct input *input, struct error *err)
{
	struct buffer *text = &input->text;
	const char *program;
	struct span start;

	if (fill(input, COMPRESS_MAGIC_LEN, err) < 0)
		return -1;
	program = compress_program_for(buffer_span(text));
	if (span_starts(buffer_span(text), GZIP_MAGIC))
		start_gzip(input);
	if ((program && start_unpacking(input, program, err) < 0) ||
	    fill(input, FIRST_LOOK, err) < 0 || refuse_other_formats(buffer_span(text), err) < 0)
		return -1;

	start = buffer_span(text);
	if ((span_starts(start, "\xff\xfe") || span_starts(start, "\xfe\xff")) &&
	    start_utf16(input, err) < 0)
		return -1;
	start = buffer_span(text);
	skip_byte_order_mark(&start);
	input->taken = text->len - start.len;

	/* A CR that comes last may be the first half of a CRLF. */
	input->has_bare_cr = text->len && !memchr(text->data, '\n', text->len) &&
			     memchr(text->data, '\r', text->len - 1);
	if (input->has_bare_cr)
		turn_cr_to_lf(text, 0);
	return 0;
}

int input_open(struct input *input, const char *path, struct error *err)
{
	bool is_standard = strcmp(path, "-") == 0;
	struct stat status;

	*input = (struct input){ .name = is_standard ? "standard input" : path, .size = -1 };
	input->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
				: open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status) < 0) {
		error_cannot_read(err);
		return error_prefix(err, "%s", input->name);
	}
	if (S_ISREG(status.st_mode))
		input->size = status.st_size;
	return recognise(input, err) < 0 ? error_prefix(err, "%s", input->name) : 0;
}

void input_from_child(struct input *input, struct child *child)
{
	*input = (struct input){ .name = child->name, .fd = -1, .size = -1, .child = child };
}

void input_from_text(struct input *input, const char *name, struct span text)
{
	*input = (struct input){ .name = name, .fd = -1, .size = -1, .is_drained = true };
	buffer_add(&input->text, text);
	buffer_reserve(&input->text, INPUT_PADDING);
}

int input_peek(struct input *input, size_t least, struct span *text, struct error *err)
{
	struct buffer *held = &input->text;

	if (held->len - input->taken < least && !input->is_drained && !input->has_failed) {
		if (input->taken)
			memmove(held->data, held->data + input->taken, held->len - input->taken);
		buffer_set_length(held, held->len - input->taken);
		input->taken = 0;
		input->has_failed = fill(input, GREATER(least, INPUT_BLOCK), &input->failure) < 0;
		if (input->has_failed && input->fd >= 0)
			error_prefix(&input->failure, "%s", input->name);
	}
	if (input->has_failed) {
		*err = input->failure;
		return -1;
	}
	*text = (struct span){ buffer_string(held) + input->taken, held->len - input->taken };
	return 0;
}

/* Make `front`, and what is still unread, the contents of `spare`; then trade buffers with it. */
static void move_to(struct input *input, struct span front, struct buffer *spare)
{
	struct buffer old = input->text;

	buffer_reset(spare);
	buffer_add(spare, front);
	buffer_add(spare, (struct span){ old.data + input->taken, old.len - input->taken });
	buffer_reserve(spare, INPUT_PADDING);
	input->text = *spare;
	input->taken = 0;
	*spare = old;
}

struct span input_take(struct input *input, size_t len, struct buffer *storage)
{
	struct span taken = { input->text.data + input->taken, len };

	input_skip(input, len);
	move_to(input, span_of(""), storage);
	return taken;
}

void input_put_back(struct input *input, struct span text)
{
	SCOPED(buffer) spare = { 0 };

	move_to(input, text, &spare);
}

void input_release(struct input *input)
{
	if (input->child == &input->unpacker)
		child_release(&input->unpacker);
	if (input->name)
		io_close(&input->fd);
	if (input->gzip)
		inflateEnd(input->gzip);
	free(input->gzip);
	if (input->utf16)
		iconv_close(input->utf16);
	buffer_release(&input->packed);
	buffer_release(&input->units);
	buffer_release(&input->text);
	*input = (struct input){ 0 };
}

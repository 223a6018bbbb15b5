/*
 * The text of a file, a pipe or a child, with its compression, UTF-16, byte
 * order mark and bare CR line ends undone. Errors name the input, and repeat
 * if it is asked again.
 */
#pragma once

#include <iconv.h>

#include "gpuacct/base/child.h"

/* Text is read this much at a time, which a core's cache holds. The fuzzers make it tiny. */
#ifndef INPUT_BLOCK
#define INPUT_BLOCK ((size_t)256 << 10)
#endif

/* This many bytes after any text from here may be loaded, though they mean nothing. */
#define INPUT_PADDING 64

#define INPUT_HAS_NUL                                                                              \
	"it has NUL bytes, so it is UTF-16 with no byte order mark, or binary data; save it as "   \
	"UTF-8 text"

struct input {
	const char *name;
	int fd;
	int64_t size;	     /* of a regular file when it was opened; else -1 */
	struct child *child; /* where the bytes come from, if not from `fd` */
	struct child unpacker;
	struct buffer packed; /* on its way to zlib, or from a pipe to the unpacker */
	size_t packed_sent;
	struct z_stream_s *gzip; /* NULL unless the input is in that format */

	iconv_t utf16;	     /* NULL for text that needs no converting */
	struct buffer units; /* UTF-16 that is not yet converted */
	size_t utf16_lines;  /* converted so far, for an error */
	bool has_bare_cr;

	struct buffer text;
	size_t taken;
	bool is_drained, has_failed;
	struct error failure;
};

/* "-" is standard input. `path` must outlast the input. Release it, even on failure. */
int input_open(struct input *input, const char *path, struct error *err);

/* The caller finishes and releases the child. */
void input_from_child(struct input *input, struct child *child);

/* For text that was loaded already. It is copied. */
void input_from_text(struct input *input, const char *name, struct span text);

/* The text ahead: `least` bytes or more, unless it ends sooner. It lasts until the next call. */
int input_peek(struct input *input, size_t least, struct span *text, struct error *err);

/* Whether the input ends within the next `len` bytes. */
static inline bool input_ends_within(const struct input *input, size_t len)
{
	return input->is_drained && input->text.len - input->taken <= len;
}

static inline void input_skip(struct input *input, size_t len)
{
	input->taken += len;
}

/* Skip `len` bytes, which last as long as `keeper` is left alone. They are not copied. */
struct span input_take(struct input *input, size_t len, struct buffer *storage);

/* Make `text` the next to be read. */
void input_put_back(struct input *input, struct span text);

void input_release(struct input *input);

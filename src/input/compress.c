#include "gpuacct/input/compress.h"

#include <fcntl.h>

#include "gpuacct/base/io.h"
#include "gpuacct/base/memory.h"

static const struct packer {
	const char *program, *extension;
	struct span magic;
} packers[] = {
	{ "zstd", ".zst", { "\x28\xb5\x2f\xfd", 4 } },
	{ "zstd", ".zst", { "\x50\x2a\x4d\x18", 4 } }, /* pzstd begins with a skippable frame */
	{ "xz", ".xz", { "\xfd\x37\x7a\x58\x5a\x00", 6 } },
};

const char *compress_program_for(struct span first_bytes)
{
	for (size_t i = 0; i < ARRAY_LEN(packers); i++) {
		struct span magic = packers[i].magic;

		if (first_bytes.len >= magic.len &&
		    memcmp(first_bytes.ptr, magic.ptr, magic.len) == 0)
			return packers[i].program;
	}
	return NULL;
}

static int start(struct child *child, const char *program, const char *flags, int input, int output,
		 struct error *err)
{
	OWNED char *path = io_find_program(program, getenv("PATH"));
	const char *argv[] = { NULL, flags, NULL };

	*child = (struct child){ .input = -1, .output = -1, .errors = -1 };
	if (!path)
		path = io_find_program(program, "/usr/bin:/bin");
	if (!path)
		return error_set(err, "this file needs %s, which is not in PATH; install it",
				 program);
	argv[0] = path;
	return child_start(
		child, &(struct child_plan){ .argv = argv, .input = input, .output = output }, err);
}

int compress_start_unpacking(struct child *child, const char *program, int input, struct error *err)
{
	return start(child, program, "-dc", input, CHILD_PIPE, err);
}

static int cannot_write(const struct compressor *out, struct error *err)
{
	return error_prefix(err, "%s: cannot write", out->file->name);
}

int compress_has_comment(const char *path, const char *comment)
{
	unsigned char head[256], found[64] = "", unused;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : io_read(fd, head, sizeof(head));
	z_stream gzip = { head, (uInt)GREATER(got, 0), .next_out = &unused };
	gz_header header = { .comment = found, .comm_max = sizeof(found) - 1 };

	io_close(&fd);
	if (inflateInit2(&gzip, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
	inflateGetHeader(&gzip, &header);
	inflate(&gzip, Z_BLOCK);
	inflateEnd(&gzip);
	return got < 0 ? -1 : strcmp((char *)found, comment) == 0;
}

int compress_open(struct compressor *out, struct atomic_file *file, const char *comment,
		  struct error *err)
{
	const char *dot = strrchr(file->name, '.');
	struct span extension = span_of(dot ? dot : "");

	*out = (struct compressor){ .file = file, .is_gzip = span_is_any_case(extension, ".gz") };
	if (out->is_gzip) {
		if (deflateInit2(&out->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
				 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
			memory_exhausted();
		out->header.comment = (Bytef *)comment;
		deflateSetHeader(&out->gzip, &out->header);
	}
	for (size_t i = 0; !out->has_child && i < ARRAY_LEN(packers); i++) {
		if (!span_is_any_case(extension, packers[i].extension))
			continue;
		out->has_child = true;
		if (start(&out->child, packers[i].program, "-c", CHILD_PIPE, file->fd, err) < 0)
			return cannot_write(out, err);
	}
	return 0;
}

static int write_gzip(struct compressor *out, struct span bytes, int flush, struct error *err)
{
	char packed[1 << 16];

	out->gzip.next_in = (Bytef *)bytes.ptr;
	out->gzip.avail_in = (uInt)bytes.len;
	do {
		out->gzip.next_out = (Bytef *)packed;
		out->gzip.avail_out = sizeof(packed);
		deflate(&out->gzip, flush);
		if (atomic_file_write(out->file, span_between(packed, (char *)out->gzip.next_out),
				      err) < 0)
			return -1;
	} while (out->gzip.avail_out == 0);
	return 0;
}

int compress_write(struct compressor *out, struct span bytes, struct error *err)
{
	if (out->is_gzip)
		return write_gzip(out, bytes, Z_NO_FLUSH, err);
	if (!out->has_child)
		return atomic_file_write(out->file, bytes, err);
	return child_write(&out->child, bytes, err) < 0 ? cannot_write(out, err) : 0;
}

int compress_finish(struct compressor *out, struct error *err)
{
	if (out->is_gzip)
		return write_gzip(out, span_of(""), Z_FINISH, err);
	return out->has_child && child_finish(&out->child, err) < 0 ? cannot_write(out, err) : 0;
}

void compress_release(struct compressor *out)
{
	if (out->has_child)
		child_release(&out->child);
	if (out->is_gzip)
		deflateEnd(&out->gzip);
	out->has_child = out->is_gzip = false;
}

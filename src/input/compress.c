#include "gpuacct/input/compress.h"

#include "gpuacct/base/io.h"
#include "gpuacct/base/memory.h"

static const struct packer {
	const char *program, *extension;
	struct span magic;
} packers[] = {
	{ "gzip", ".gz", { "\x1f\x8b", 2 } },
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
	char *path = io_find_program(program, getenv("PATH"));
	const char *argv[] = { NULL, flags, NULL };
	int result;

	*child = (struct child){ .input = -1, .output = -1, .errors = -1 };
	if (!path)
		path = io_find_program(program, "/usr/bin:/bin");
	if (!path)
		return error_set(err, "this file needs %s, which is not in PATH; install it",
				 program);
	argv[0] = path;
	result = child_start(
		child, &(struct child_plan){ .argv = argv, .input = input, .output = output }, err);
	free(path);
	return result;
}

int compress_start_unpacking(struct child *child, const char *program, int input, struct error *err)
{
	return start(child, program, "-dc", input, CHILD_PIPE, err);
}

static int cannot_write(const struct compressor *out, struct error *err)
{
	return error_prefix(err, "%s: cannot write", out->file->name);
}

int compress_open(struct compressor *out, struct atomic_file *file, struct error *err)
{
	const char *extension = strrchr(file->name, '.');

	*out = (struct compressor){ .file = file };
	for (size_t i = 0; extension && !out->has_child && i < ARRAY_LEN(packers); i++) {
		if (!span_is_any_case(span_of(extension), packers[i].extension))
			continue;
		out->has_child = true;
		if (start(&out->child, packers[i].program, "-c", CHILD_PIPE, file->fd, err) < 0)
			return cannot_write(out, err);
	}
	return 0;
}

int compress_write(struct compressor *out, struct span bytes, struct error *err)
{
	if (!out->has_child)
		return atomic_file_write(out->file, bytes, err);
	return child_write(&out->child, bytes, err) < 0 ? cannot_write(out, err) : 0;
}

int compress_finish(struct compressor *out, struct error *err)
{
	return out->has_child && child_finish(&out->child, err) < 0 ? cannot_write(out, err) : 0;
}

void compress_release(struct compressor *out)
{
	if (out->has_child)
		child_release(&out->child);
	out->has_child = false;
}

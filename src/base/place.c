#include "gpuacct/base/place.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/memory.h"

/* Links may lead in a circle. */
#define MOST_LINKS 40
#define DEEPEST_PATH 256

char *place_follow_links(const char *path)
{
	char *current = memory_copy_string(path), link[PATH_MAX];

	for (int i = 0; i < MOST_LINKS; i++) {
		ssize_t len = readlink(current, link, sizeof(link));
		const char *slash = strrchr(current, '/');
		struct buffer next = { 0 };

		if (len <= 0)
			break;
		buffer_printf(&next, "%.*s%.*s",
			      link[0] == '/' || !slash ? 0 : (int)(slash + 1 - current), current,
			      (int)len, link);
		free(current);
		current = buffer_detach(&next);
	}
	return current;
}

/* One spelling for a file that need not exist yet; NULL for a device. The caller frees it. */
static char *place_of(const char *given, int depth)
{
	char *path = place_follow_links(given), *slash = strrchr(path, '/'), *folder, *real;
	struct buffer place = { 0 };
	struct stat status;

	if (stat(given, &status) == 0) {
		free(path);
		return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? realpath(given, NULL)
									  : NULL;
	}
	folder = slash ? span_copy(span_between(path, slash + (slash == path)))
		       : memory_copy_string(".");
	real = depth < DEEPEST_PATH && strcmp(folder, path) != 0 ? place_of(folder, depth + 1)
								 : NULL;
	buffer_add_string(&place, real ? real : folder);
	if (slash && strcmp(slash, "/..") == 0 && strrchr(place.data, '/'))
		buffer_set_length(&place, (size_t)(strrchr(place.data, '/') - place.data));
	else if (!slash || (slash[1] && strcmp(slash, "/.") != 0))
		buffer_printf(&place, "/%s", slash ? slash + 1 : path);
	free(path);
	free(folder);
	free(real);
	return buffer_detach(&place);
}

static bool is_one_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool place_is_within(const char *inner, const char *outer)
{
	char *folder = inner && outer ? place_of(outer, 0) : NULL;
	char *file = folder ? place_of(inner, 0) : NULL;
	struct span rest = span_of(file ? file : "");
	bool is = file && folder &&
		  (is_one_file(file, folder) ||
		   (span_skip(&rest, folder) && (rest.len == 0 || rest.ptr[0] == '/')));

	free(file);
	free(folder);
	return is;
}

bool place_is_same(const char *a, const char *b)
{
	return place_is_within(a, b) && place_is_within(b, a);
}

#include "gpuacct/base/library.h"

#include <dlfcn.h>
#include <string.h>

void *library_open(const char *const *names, struct error *err)
{
	for (size_t i = 0; names[i]; i++) {
		void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);

		if (library)
			return library;
		if (i == 0)
			error_set(err, "cannot load %s", dlerror());
	}
	return NULL;
}

library_function *library_find(void *library, const char *name)
{
	void *address = dlsym(library, name);
	library_function *function;

	/* POSIX allows what ISO C has no cast for. */
	memcpy(&function, &address, sizeof(function));
	return function;
}

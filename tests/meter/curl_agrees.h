/* Compiles only if our declarations of libcurl agree with its header. */
#include <curl/curl.h>

#include "input/curl.h"

#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
#define SAME_CALL(name, result, parameters)                                                        \
	_Static_assert(__builtin_types_compatible_p(__typeof__(curl_##name), result parameters),   \
		       #name);

LIBCURL_CONSTANTS(SAME_VALUE)
LIBCURL_CALLS(SAME_CALL)

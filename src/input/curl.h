/* As much of libcurl as we use, declared here so that building does not need it. */
#pragma once

struct curl_slist;

/* X(libcurl's name, its value). Ours is HTTP_ and that name. */
#define LIBCURL_CONSTANTS(X)                                                                       \
	X(CURL_GLOBAL_DEFAULT, 3)                                                                  \
	X(CURL_ERROR_SIZE, 256)                                                                    \
	X(CURL_NETRC_OPTIONAL, 1)                                                                  \
	X(CURLOPT_VERBOSE, 41)                                                                     \
	X(CURLOPT_NETRC, 51)                                                                       \
	X(CURLOPT_NOSIGNAL, 99)                                                                    \
	X(CURLOPT_TIMEOUT_MS, 155)                                                                 \
	X(CURLOPT_WRITEDATA, 10001)                                                                \
	X(CURLOPT_URL, 10002)                                                                      \
	X(CURLOPT_ERRORBUFFER, 10010)                                                              \
	X(CURLOPT_USERAGENT, 10018)                                                                \
	X(CURLOPT_HTTPHEADER, 10023)                                                               \
	X(CURLOPT_CAINFO, 10065)                                                                   \
	X(CURLOPT_DEBUGDATA, 10095)                                                                \
	X(CURLOPT_CAPATH, 10097)                                                                   \
	X(CURLOPT_NOPROXY, 10177)                                                                  \
	X(CURLOPT_WRITEFUNCTION, 20011)                                                            \
	X(CURLOPT_DEBUGFUNCTION, 20094)                                                            \
	X(CURLINFO_HEADER_OUT, 2)                                                                  \
	X(CURLINFO_RESPONSE_CODE, 0x200002)                                                        \
	X(CURLE_OK, 0)                                                                             \
	X(CURLE_UNSUPPORTED_PROTOCOL, 1)                                                           \
	X(CURLE_COULDNT_RESOLVE_HOST, 6)                                                           \
	X(CURLE_COULDNT_CONNECT, 7)                                                                \
	X(CURLE_WRITE_ERROR, 23)                                                                   \
	X(CURLE_READ_ERROR, 26)                                                                    \
	X(CURLE_OPERATION_TIMEDOUT, 28)                                                            \
	X(CURLE_SSL_CONNECT_ERROR, 35)                                                             \
	X(CURLE_PEER_FAILED_VERIFICATION, 60)                                                      \
	X(CURLE_SSL_CACERT_BADFILE, 77)

/* X(name after "curl_", result, parameters). libcurl's enums are unsigned ints. */
#define LIBCURL_CALLS(X)                                                                           \
	X(global_init, unsigned, (long))                                                           \
	X(easy_init, void *, (void))                                                               \
	X(easy_setopt, unsigned, (void *, unsigned, ...))                                          \
	X(easy_perform, unsigned, (void *))                                                        \
	X(easy_getinfo, unsigned, (void *, unsigned, ...))                                         \
	X(easy_strerror, const char *, (unsigned))                                                 \
	X(easy_cleanup, void, (void *))                                                            \
	X(slist_append, struct curl_slist *, (struct curl_slist *, const char *))                  \
	X(slist_free_all, void, (struct curl_slist *))

#define LIBCURL_CONSTANT(name, value) HTTP_##name = (value),

enum {
	LIBCURL_CONSTANTS(LIBCURL_CONSTANT)
};

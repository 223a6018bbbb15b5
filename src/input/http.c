#include "gpuacct/input/http.h"

#include <sys/stat.h>

#include "gpuacct/base/library.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/version.h"
#include "input/curl.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types and declarators */
#define MEMBER(name, result, parameters) result(*name) parameters;
#define FIND(name, result, parameters)                                                             \
	http->name = (result(*) parameters)library_find(library, "curl_" #name);                   \
	has_all &= http->name != NULL;
/* NOLINTEND(bugprone-macro-parentheses) */

#define SET(http, option, value) (http)->easy_setopt((http)->handle, HTTP_CURLOPT_##option, value)

struct http {
	LIBCURL_CALLS(MEMBER)
	void *handle;
	struct curl_slist *headers;
	const char *if_not_http, *if_no_server;
	bool has_sent_secret;
	char reason[HTTP_CURL_ERROR_SIZE];
};

static int load(struct http *http, struct error *err)
{
	static const char *const names[] = { "libcurl.so.4", "libcurl-gnutls.so.4", NULL };
	void *library = library_open(names, err);
	bool has_all = true;

	if (!library)
		return error_advise(err, "install the package libcurl4, or libcurl on Red Hat");
	LIBCURL_CALLS(FIND)
	if (has_all && http->global_init(HTTP_CURL_GLOBAL_DEFAULT) == HTTP_CURLE_OK)
		http->handle = http->easy_init();
	return http->handle ? 0 : error_set(err, "libcurl does not start; install it again");
}

static size_t take_body(char *bytes, size_t size, size_t count, void *target)
{
	struct buffer *body = target;

	if (size * count > LARGEST_REPLY - body->len)
		return 0;
	buffer_add(body, (struct span){ bytes, size * count });
	return size * count;
}

/* Only here does libcurl show whether it found a password in .netrc, or in a proxy's address. */
static int see_request(void *handle, unsigned kind, const char *bytes, size_t size, void *http)
{
	(void)handle;
	/* HTTP/2 spells it in lower case. */
	if (kind == HTTP_CURLINFO_HEADER_OUT &&
	    span_contains((struct span){ bytes, size }, "uthorization: "))
		((struct http *)http)->has_sent_secret = true;
	return 0;
}

void http_set_token(struct http *http, const char *token)
{
	SCOPED(buffer) header = { 0 };

	buffer_printf(&header, "Authorization: Bearer %s", token);
	http->headers = http->slist_append(NULL, buffer_string(&header));
	if (!http->headers)
		memory_exhausted();
	SET(http, HTTPHEADER, http->headers);
}

/* libcurl may be built with both a file and a folder of the system's, and heeds both. */
static void trust_only(struct http *http, const char *path)
{
	struct stat status;
	bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);

	SET(http, CAINFO, is_folder ? NULL : path);
	SET(http, CAPATH, is_folder ? path : NULL);
}

struct http *http_open(const struct http_options *options, struct error *err)
{
	struct http *http = memory_zeroed(1, sizeof(*http));

	if (load(http, err) < 0) {
		free(http);
		return NULL;
	}
	http->if_not_http = options->if_not_http;
	http->if_no_server = options->if_no_server;
	SET(http, NOSIGNAL, 1L);
	SET(http, ERRORBUFFER, http->reason);
	SET(http, WRITEFUNCTION, take_body);
	SET(http, DEBUGFUNCTION, see_request);
	SET(http, DEBUGDATA, http);
	SET(http, VERBOSE, 1L);
	SET(http, USERAGENT, "gpuacct/" GPUACCT_VERSION);
	if (options->avoids_proxy)
		SET(http, NOPROXY, "*");
	if (options->ca_file)
		trust_only(http, options->ca_file);
	if (options->reads_netrc)
		SET(http, NETRC, (long)HTTP_CURL_NETRC_OPTIONAL);
	return http;
}

static int explain(const struct http *http, unsigned result, struct error *err)
{
	const struct {
		unsigned result;
		const char *remedy;
	} known[] = {
		{ HTTP_CURLE_UNSUPPORTED_PROTOCOL, http->if_not_http },
		{ HTTP_CURLE_COULDNT_RESOLVE_HOST, "check the address" },
		{ HTTP_CURLE_COULDNT_CONNECT, http->if_no_server },
		{ HTTP_CURLE_READ_ERROR, "mend ~/.netrc" },
		{ HTTP_CURLE_OPERATION_TIMEDOUT, "if it is only slow, raise --timeout" },
		{ HTTP_CURLE_SSL_CONNECT_ERROR, "check whether it serves HTTPS" },
		{ HTTP_CURLE_PEER_FAILED_VERIFICATION, "name its authority with --ca-file" },
		{ HTTP_CURLE_SSL_CACERT_BADFILE, "check --ca-file" },
	};

	if (result == HTTP_CURLE_WRITE_ERROR)
		return error_set(err, "the reply is over 64 MiB, which is the limit");
	error_set(err, "%s", *http->reason ? http->reason : http->easy_strerror(result));
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (known[i].result == result)
			error_advise(err, "%s", known[i].remedy);
	return -1;
}

int http_get(struct http *http, const char *url, int64_t timeout_ms, struct buffer *body,
	     struct error *err)
{
	unsigned result;
	long status = 0;

	buffer_reset(body);
	http->reason[0] = '\0';
	SET(http, URL, url);
	SET(http, WRITEDATA, body);
	/* To libcurl, 0 means for ever. */
	SET(http, TIMEOUT_MS, (long)GREATER(timeout_ms, 1));
	result = http->easy_perform(http->handle);
	if (result != HTTP_CURLE_OK)
		return explain(http, result, err);
	http->easy_getinfo(http->handle, HTTP_CURLINFO_RESPONSE_CODE, &status);
	return (int)status;
}

/* An echo may be cut, escaped or encoded, so it cannot be searched for. */
struct span http_quotable(const struct http *http, struct span words)
{
	return words.len && http && http->has_sent_secret
		       ? span_of("(its words are left out, since they may echo the credentials)")
		       : words;
}

int http_explain_status(int status, const struct token *token, const struct http_wording *wording,
			struct error *err)
{
	if ((status == 401 || status == 403) && token->text.len)
		return error_set(err, "the token in %s was refused (HTTP %d); give the %s's own",
				 buffer_string(&token->origin), status, wording->token_owner);
	if (status == 401 || status == 403)
		return error_set(err, "%s (HTTP %d); %s", wording->refusal, status,
				 wording->if_no_token);
	if (status >= 300 && status < 400)
		return error_set(err,
				 "it redirects (HTTP %d), and a token must not follow; give the "
				 "final address",
				 status);
	if (status == 404)
		return error_set(err, "it has no such page (HTTP 404); %s", wording->if_no_page);
	return 0;
}

void http_close(struct http *http)
{
	if (!http)
		return;
	http->easy_cleanup(http->handle);
	http->slist_free_all(http->headers);
	free(http);
}

/* Where a Ray dashboard is, and the token for it: from an option, else where Ray looks. */
#pragma once

#include "gpuacct/input/token.h"
#include "gpuacct/input/url.h"

struct ray_address {
	char url[URL_ROOM];   /* with no / at its end */
	char shown[URL_ROOM]; /* the same, less any password */
	char host[256];
	bool is_loopback;
	bool is_guess; /* what was named is one of Ray's other ports */
};

/* `option` is --address, or NULL. Connects to nothing. */
int ray_address_find(struct ray_address *address, const char *option, struct error *err);

/* Read one address. With `is_ray_variable`, HOST:PORT is never the dashboard. */
int ray_address_parse(struct ray_address *address, struct span text, bool is_ray_variable,
		      struct error *err);

/* `file` is --token-file, or NULL. Call token_release() even if it fails. */
int ray_token_find(struct token *token, const char *file, const struct ray_address *address,
		   struct error *err);

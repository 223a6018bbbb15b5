/* The address of a web server. It may hold a password, so no message quotes it as it came. */
#pragma once

#include "gpuacct/base/buffer.h"

/* Room for any address that url_split() takes, with its scheme and a port. */
#define URL_ROOM 1024

struct url {
	struct span login; /* with its @ */
	struct span host;  /* with any brackets */
	int64_t port;	   /* 0 if none */
	struct span path;  /* with no / at its end */
};

/* `text` is what follows the scheme. False if it is no address, or has a query. */
bool url_split(struct span text, struct url *url);

/* `scheme` has its "://". */
void url_spell(char text[URL_ROOM], const char *scheme, struct url url);

bool url_is_loopback(const struct url *url);

/* The nodes that a set's runs were on. A name is known by its first word, in any letter case. */
#pragma once

#include "gpuacct/model/run.h"

struct known_nodes {
	struct intern names;
	struct buffer word;
};

void known_nodes_make(struct known_nodes *nodes, const struct run_set *set);

/* A node's number, up to names.count, or 0. */
uint32_t known_nodes_find(struct known_nodes *nodes, struct span name);

void known_nodes_release(struct known_nodes *nodes);

/* Slurm's strings of resources. Each parser empties *holding first. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/model/holding.h"

/*
 * AllocTRES: cpu=8,gres/gpu:a100=2,gres/gpu=2. The total stands if there is
 * one, else the sum of the types. What the types leave over has no type.
 */
int tres_parse(struct span text, struct holding *holding, struct error *err);

/*
 * How much an AllocTRES has of one resource, such as cpu, mem or gres/nvme, as tres_scale()
 * measures it. Text with only GPUs, which is what AllocGRES and meters give, cannot tell of the
 * rest.
 */
int tres_amount(struct span text, const char *resource, uint64_t *amount, struct error *err);

/* Whether an entry, or its name, is one of GPUs, shards or MPS. */
bool tres_is_of_gpus(struct span entry);

/* sinfo's GRES, and the old AllocGRES: gpu:a100:4(S:0,2-3),shard:8 or (null). */
int gres_parse(struct span text, struct holding *holding, struct error *err);

/* Add text that tres_parse() reads as the same holding. */
void tres_format(const struct holding *holding, struct buffer *out);

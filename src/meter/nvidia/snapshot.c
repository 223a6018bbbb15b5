#include "meter/nvidia/snapshot.h"

#include <stdio.h>
#include <unistd.h>

#include "gpuacct/base/library.h"
#include "gpuacct/render/json_writer.h"

struct nvml_query {
	struct json_writer *json;
	const char *key;
	library_function *function;
	nvml_device device;
};

#define CALL(query, type, ...) (((nvml_call_##type *)(query)->function)(__VA_ARGS__))

/* Each of these puts its key and returns true, or puts nothing. */

static bool put_integer(const struct nvml_query *query, int64_t value)
{
	json_put_integer(query->json, query->key, value);
	return true;
}

static bool put_string(const struct nvml_query *query, const char *text)
{
	json_put_text(query->json, query->key, text);
	return true;
}

static bool put_system_number(const struct nvml_query *query)
{
	unsigned number;

	return CALL(query, system_number, &number) == NVML_OK && put_integer(query, number);
}

static bool put_system_text(const struct nvml_query *query)
{
	char text[NVML_TEXT_SIZE + 1] = "";

	return CALL(query, system_text, text, NVML_TEXT_SIZE) == NVML_OK && put_string(query, text);
}

static bool put_number(const struct nvml_query *query)
{
	unsigned number;

	return CALL(query, number, query->device, &number) == NVML_OK && put_integer(query, number);
}

static bool put_wide(const struct nvml_query *query)
{
	unsigned long long mask;

	return CALL(query, wide, query->device, &mask) == NVML_OK && mask <= INT64_MAX &&
	       put_integer(query, (int64_t)mask);
}

static bool put_text(const struct nvml_query *query)
{
	char text[NVML_TEXT_SIZE + 1] = "";

	return CALL(query, text, query->device, text, NVML_TEXT_SIZE) == NVML_OK &&
	       put_string(query, text);
}

static bool put_array(const struct nvml_query *query, const unsigned *numbers, size_t count)
{
	json_open_array(query->json, query->key);
	for (size_t i = 0; i < count; i++)
		json_put_integer(query->json, NULL, numbers[i]);
	json_close_array(query->json);
	return true;
}

static bool read_pair(const struct nvml_query *query, unsigned pair[2])
{
	return CALL(query, pair, query->device, &pair[0], &pair[1]) == NVML_OK;
}

static bool put_pair(const struct nvml_query *query)
{
	unsigned pair[2];

	return read_pair(query, pair) && put_array(query, pair, 2);
}

static bool put_first_of_pair(const struct nvml_query *query)
{
	unsigned pair[2];

	return read_pair(query, pair) && put_integer(query, pair[0]);
}

static bool put_second_of_pair(const struct nvml_query *query)
{
	unsigned pair[2];

	return read_pair(query, pair) && put_integer(query, pair[1]);
}

static bool put_amounts(const struct nvml_query *query, const char *const keys[3],
			struct nvml_memory amounts)
{
	json_open_object(query->json, query->key);
	json_put_integer(query->json, keys[0], (int64_t)amounts.free);
	json_put_integer(query->json, keys[1], (int64_t)amounts.total);
	json_put_integer(query->json, keys[2], (int64_t)amounts.used);
	json_close_object(query->json);
	return true;
}

static bool put_memory(const struct nvml_query *query)
{
	static const char *const keys[] = { "free", "total", "used" };
	struct nvml_memory memory;

	return CALL(query, memory, query->device, &memory) == NVML_OK &&
	       put_amounts(query, keys, memory);
}

static bool put_bar1(const struct nvml_query *query)
{
	static const char *const keys[] = { "bar1Free", "bar1Total", "bar1Used" };
	struct nvml_bar1_memory bar1;

	return CALL(query, bar1, query->device, &bar1) == NVML_OK &&
	       put_amounts(query, keys, (struct nvml_memory){ bar1.total, bar1.free, bar1.used });
}

static bool put_rates(const struct nvml_query *query)
{
	struct nvml_utilisation rates;

	if (CALL(query, rates, query->device, &rates) != NVML_OK)
		return false;
	json_open_object(query->json, query->key);
	json_put_integer(query->json, "gpu", rates.gpu);
	json_put_integer(query->json, "memory", rates.memory);
	json_close_object(query->json);
	return true;
}

/* A list may grow between two calls, so each try has room to spare. The caller frees it. */
static void *read_list(const struct nvml_query *query, bool of_processes, unsigned *count)
{
	for (unsigned room = 64; room <= 1 << 20; room *= 8) {
		/* Room for a driver's larger idea of the struct, too. */
		void *items = memory_zeroed(room, 2 * sizeof(struct nvml_process));
		nvml_result result;

		*count = room;
		result = of_processes ? CALL(query, processes, query->device, count, items)
				      : CALL(query, list, query->device, count, items);
		if (result == NVML_OK && *count <= room)
			return items;
		free(items);
		if (result != NVML_TOO_SMALL)
			break;
	}
	return NULL;
}

static bool put_list(const struct nvml_query *query)
{
	unsigned count, *numbers = read_list(query, false, &count);
	bool is_put = numbers && put_array(query, numbers, count);

	free(numbers);
	return is_put;
}

static bool put_processes(const struct nvml_query *query)
{
	unsigned count;
	OWNED struct nvml_process *processes = read_list(query, true, &count);

	if (!processes)
		return false;
	json_open_array(query->json, query->key);
	for (size_t i = 0; i < count; i++) {
		json_open_object(query->json, NULL);
		json_put_integer(query->json, "pid", processes[i].pid);
		if (processes[i].used > INT64_MAX)
			json_put_null(query->json, "usedGpuMemory");
		else
			json_put_integer(query->json, "usedGpuMemory", (int64_t)processes[i].used);
		json_close_object(query->json);
	}
	json_close_array(query->json);
	return true;
}

struct snapshot_key {
	const char *name, *function;
	bool (*put)(const struct nvml_query *query);
};

#define SYSTEM_KEY(key, function, type) { #key, #function, put_##type },
#define DEVICE_KEY(key, function, type) { "nvml_device_" #key, #function, put_##type },
#define NULL_KEY(key) { "nvml_device_" #key, NULL, NULL },

static const struct snapshot_key system_keys[] = { SNAPSHOT_SYSTEM_KEYS(SYSTEM_KEY) };
static const struct snapshot_key device_keys[] = { SNAPSHOT_DEVICE_KEYS(DEVICE_KEY, NULL_KEY) };

static void put_key(struct json_writer *json, const struct snapshot_key *key,
		    const struct nvml *nvml, nvml_device device)
{
	struct nvml_query query = { .json = json, .key = key->name, .device = device };

	query.function = key->function ? library_find(nvml->library, key->function) : NULL;
	if (!query.function || !key->put(&query))
		json_put_null(json, key->name);
}

/* The first GPU of a name has the key that watchme gives it. The others add their index. */
static void put_device(struct json_writer *json, const struct nvml *nvml,
		       const struct devices *devices, const struct device *device)
{
	const struct device *first = devices->items;
	char key[NVML_TEXT_SIZE + 16];

	while (strcmp(first->name, device->name) != 0)
		first++;
	snprintf(key, sizeof(key), "%s #%u", device->name, device->index);
	json_open_object(json, first == device && *device->name ? device->name : key);
	for (size_t i = 0; i < ARRAY_LEN(device_keys); i++)
		put_key(json, &device_keys[i], nvml, device->handle);
	json_close_object(json);
}

static bool is_own_key(const char *key)
{
	for (size_t i = 0; i < ARRAY_LEN(system_keys); i++)
		if (strcmp(key, system_keys[i].name) == 0)
			return true;
	return !strcmp(key, "devices") || !strcmp(key, "SECONDS") || !strcmp(key, "time");
}

/* WATCHMEENV_X=value becomes "X": "value". */
static void put_environment(struct json_writer *json)
{
	for (char **variable = environ; *variable; variable++) {
		struct span value = span_of(*variable), name;
		OWNED char *key = NULL;

		if (!span_skip(&value, "WATCHMEENV_") || !span_split(&value, '=', &name) ||
		    !name.len || !value.len)
			continue;
		key = span_copy(name);
		if (!is_own_key(key))
			json_put_text(json, key, value.ptr);
	}
}

void snapshot_add(struct buffer *out, const struct nvml *nvml, const struct devices *devices,
		  int64_t epoch_ns, int64_t interval_ns)
{
	/* A snapshot stands two deep in the file, where the writer breaks no lines. */
	struct json_writer json = { .out = out, .depth = 2 };
	char seconds[32];

	json_open_object(&json, NULL);
	for (size_t i = 0; i < ARRAY_LEN(system_keys); i++)
		put_key(&json, &system_keys[i], nvml, NULL);
	json_open_object(&json, "devices");
	VECTOR_EACH(device, devices)
		put_device(&json, nvml, devices, device);
	json_close_object(&json);

	snprintf(seconds, sizeof(seconds), "%.10g", seconds_of(interval_ns));
	json_put_text(&json, "SECONDS", seconds);
	json_put_real(&json, "time", seconds_of(epoch_ns), 3);
	put_environment(&json);
	json_close_object(&json);
}

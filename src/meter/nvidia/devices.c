#include "meter/nvidia/devices.h"

#include <limits.h>

#define CUDA_LIST "CUDA_VISIBLE_DEVICES"

struct chooser {
	struct devices *devices; /* all of them; those that are chosen have units */
	const struct nvml *nvml;
	notice_printer *notice;
	bool counts_as_cuda; /* which numbers only the GPUs that it can open */
	bool has_used_index;
};

static void read_text(nvml_call_text *call, nvml_device handle, char text[NVML_TEXT_SIZE])
{
	if (NVML_TRY(call, handle, text, NVML_TEXT_SIZE) != NVML_OK)
		text[0] = '\0';
	text[NVML_TEXT_SIZE - 1] = '\0';
}

static int find_all(struct devices *devices, const struct nvml *nvml, struct error *err)
{
	unsigned count = 0;
	nvml_result result = nvml->count(&count);

	if (result != NVML_OK)
		return nvml_explain(result, err);
	if (count == 0)
		return error_set(err, "the NVIDIA driver shows no GPU; run on a node that has one, "
				      "and under Slurm ask for it with --gpus");
	for (unsigned index = 0; index < count; index++) {
		struct device *device = VECTOR_PUSH(devices);

		*device = (struct device){ .index = index };
		result = nvml->by_index(index, &device->handle);
		if (result != NVML_OK) {
			device->handle = NULL;
			nvml_explain(result, &device->fault);
			error_prefix(&device->fault, "GPU %u", index);
			continue;
		}
		read_text(nvml->name, device->handle, device->name);
		read_text(nvml->uuid, device->handle, device->uuid);
	}
	return 0;
}

size_t device_slices(const struct device *device)
{
	return device->units.items[0].handle == device->handle ? 0 : device->units.count;
}

static int add_unit(struct chooser *chooser, struct device *device, nvml_device handle,
		    struct error *err)
{
	struct unit unit = { .handle = handle };
	char name[NVML_TEXT_SIZE];

	if (!device->handle)
		return error_set(err, "%s", device->fault.text);
	VECTOR_EACH(other, &device->units) {
		if (other->handle == handle)
			return 0;
		if (other->handle == device->handle || handle == device->handle)
			return error_set(err,
					 "GPU %u and a MIG slice of it would count twice; "
					 "name one of them",
					 device->index);
	}
	read_text(chooser->nvml->name, handle, name);
	gpu_type_of(span_of(name), unit.type);
	*VECTOR_PUSH(&device->units) = unit;
	return 0;
}

static int no_such_gpu(struct span word, struct error *err)
{
	return error_set(err, "there is no GPU \"%.*s\"; \"nvidia-smi -L\" lists indices and UUIDs",
			 SPAN_SHOWN(word));
}

static int choose_slice(struct chooser *chooser, struct span word, struct error *err)
{
	const struct nvml *nvml = chooser->nvml;
	OWNED char *uuid = span_copy(word);
	nvml_device slice, parent;
	unsigned index;
	bool is_found = NVML_TRY(nvml->by_uuid, uuid, &slice) == NVML_OK &&
			NVML_TRY(nvml->parent, slice, &parent) == NVML_OK &&
			NVML_TRY(nvml->index, parent, &index) == NVML_OK &&
			index < chooser->devices->count;

	return is_found ? add_unit(chooser, &chooser->devices->items[index], slice, err)
			: no_such_gpu(word, err);
}

/* As in CUDA, the first few characters of a UUID will do. */
static int choose_uuid(struct chooser *chooser, struct span word, struct error *err)
{
	struct device *found = NULL;

	VECTOR_EACH(device, chooser->devices) {
		if (word.len == 0 || strncasecmp(device->uuid, word.ptr, word.len) != 0)
			continue;
		if (found)
			return error_set(err, "\"%.*s\" begins several UUIDs; give more of it",
					 SPAN_SHOWN(word));
		found = device;
	}
	return found ? add_unit(chooser, found, found->handle, err) : no_such_gpu(word, err);
}

static int choose_one(struct chooser *chooser, struct span word, struct error *err)
{
	int64_t index;

	if (span_starts(word, "MIG-"))
		return choose_slice(chooser, word, err);
	if (!span_to_number(word, &index))
		return choose_uuid(chooser, word, err);
	chooser->has_used_index = true;
	VECTOR_EACH(device, chooser->devices)
		if ((device->handle || !chooser->counts_as_cuda) && index-- == 0)
			return add_unit(chooser, device, device->handle, err);
	return no_such_gpu(word, err);
}

static int choose_listed(struct chooser *chooser, struct span list, struct error *err)
{
	struct span word;

	while (span_split(&list, ',', &word))
		if (choose_one(chooser, span_trim(word), err) < 0)
			return -1;
	return 0;
}

static size_t count_chosen(const struct devices *devices)
{
	size_t count = 0;

	VECTOR_EACH(device, devices)
		count += device->units.count > 0;
	return count;
}

/* NVML numbers by bus address. CUDA puts the fastest first, which matters only if they differ. */
static bool cuda_may_number_otherwise(const struct devices *devices)
{
	const char *order = getenv("CUDA_DEVICE_ORDER");
	bool differ = false, leaves_out = false;
	const struct device *first = NULL;

	VECTOR_EACH(device, devices) {
		if (!device->handle)
			continue;
		first = first ? first : device;
		differ |= strcmp(device->name, first->name) != 0;
		leaves_out |= device->units.count == 0;
	}
	return differ && leaves_out && !(order && strcmp(order, "PCI_BUS_ID") == 0);
}

/* CUDA keeps the entries before the first bad one, and so do we. */
static int choose_visible(struct chooser *chooser, const char *list, struct error *err)
{
	chooser->counts_as_cuda = true;
	if (!*list)
		return error_set(err, CUDA_LIST " is empty, which hides every GPU; unset it, or "
						"give --device");
	if (choose_listed(chooser, span_of(list), err) < 0) {
		if (count_chosen(chooser->devices) == 0)
			return error_prefix(err, CUDA_LIST);
		error_prefix(err, "measuring only the start of " CUDA_LIST);
		chooser->notice(err->text);
	}
	if (chooser->has_used_index && cuda_may_number_otherwise(chooser->devices))
		return error_set(
			err,
			"the GPUs differ, so it is not known which CUDA means by " CUDA_LIST "; "
			"put UUIDs there, set CUDA_DEVICE_ORDER=PCI_BUS_ID, or give --device");
	return 0;
}

static int choose_all(struct chooser *chooser, struct error *err)
{
	VECTOR_EACH(device, chooser->devices)
		add_unit(chooser, device, device->handle, err);
	if (count_chosen(chooser->devices) == 0)
		return -1;
	VECTOR_EACH(device, chooser->devices) {
		if (!device->handle) {
			error_prefix(&device->fault, "left out");
			chooser->notice(device->fault.text);
		}
	}
	return 0;
}

static void keep_chosen(struct devices *devices, notice_printer *notice)
{
	bool has_slices = false;
	size_t kept = 0;

	VECTOR_EACH(device, devices) {
		if (device->units.count == 0)
			continue;
		has_slices |= device_slices(device) > 0;
		devices->items[kept++] = *device;
	}
	devices->count = kept;
	if (has_slices)
		notice("a MIG slice has no sensor of its own, so power and energy are those of "
		       "the whole GPU");
}

int devices_choose(struct devices *devices, const struct nvml *nvml, const char *list,
		   notice_printer *notice, struct error *err)
{
	struct chooser chooser = { .devices = devices, .nvml = nvml, .notice = notice };
	const char *visible = getenv(CUDA_LIST);

	if (find_all(devices, nvml, err) < 0)
		return -1;
	if (list && choose_listed(&chooser, span_of(list), err) < 0)
		return error_prefix(err, "--device");
	if (!list &&
	    (visible ? choose_visible(&chooser, visible, err) : choose_all(&chooser, err)) < 0)
		return -1;
	keep_chosen(devices, notice);
	return 0;
}

/* `word` is an index or a whole UUID. */
static int open_named(struct chooser *chooser, struct span word, struct error *err)
{
	const struct nvml *nvml = chooser->nvml;
	struct device device = { 0 };
	OWNED char *uuid = span_copy(word);
	int64_t index;
	nvml_result result = span_to_number(word, &index) && index <= UINT_MAX
				     ? nvml->by_index((unsigned)index, &device.handle)
				     : NVML_TRY(nvml->by_uuid, uuid, &device.handle);

	if (result == NVML_OK)
		result = NVML_TRY(nvml->index, device.handle, &device.index);
	if (result == NVML_BAD_ARGUMENT || result == NVML_NOT_FOUND)
		return no_such_gpu(word, err);
	if (result != NVML_OK) {
		nvml_explain(result, err);
		return error_prefix(err, "GPU %.*s", SPAN_SHOWN(word));
	}
	VECTOR_EACH(other, chooser->devices)
		if (other->index == device.index)
			return error_set(err, "GPU %u is named twice; correct --device",
					 device.index);
	add_unit(chooser, &device, device.handle, err);
	*VECTOR_PUSH(chooser->devices) = device;
	return 0;
}

static int open_in_order(struct chooser *chooser, struct span word, const char *order,
			 struct error *err)
{
	struct span rest, named;
	int64_t position;

	if (!order || !span_to_number(word, &position))
		return open_named(chooser, word, err);
	for (rest = span_of(order); span_split(&rest, ',', &named);)
		if (position-- == 0)
			return open_named(chooser, span_trim(named), err);
	return error_set(err, "--device has no entry for Slurm's GPU %.*s; name all of the node's",
			 SPAN_SHOWN(word));
}

static bool lists_number(struct span list, unsigned number)
{
	struct span word;
	int64_t listed;

	while (span_split(&list, ',', &word))
		if (span_to_number(word, &listed) && listed == number)
			return true;
	return false;
}

/* Slurm's list is in NVML's order, or in that of /dev/nvidiaN. Both must give the same GPUs. */
static int check_minor_numbers(const struct chooser *chooser, const char *list, struct error *err)
{
	VECTOR_EACH(device, chooser->devices) {
		unsigned minor = 0;

		if (NVML_TRY(chooser->nvml->minor_number, device->handle, &minor) != NVML_OK ||
		    !lists_number(span_of(list), minor))
			return error_set(err,
					 "cannot tell which GPUs Slurm means by %.80s, since the "
					 "driver's GPU %u is not /dev/nvidia%u; "
					 "give --device with the node's GPUs in Slurm's order",
					 list, device->index, device->index);
	}
	return 0;
}

int devices_of_job(struct devices *devices, const struct nvml *nvml, const char *list,
		   const char *order, notice_printer *notice, struct error *err)
{
	struct chooser chooser = { .devices = devices, .nvml = nvml, .notice = notice };
	struct span rest = span_of(list), word;

	while (span_split(&rest, ',', &word)) {
		if (open_in_order(&chooser, word, order, err) == 0)
			continue;
		if (!rest.ptr && devices->count == 0)
			return -1;
		error_prefix(err, "left out");
		notice(err->text);
	}
	return !order && is_digit(*list) ? check_minor_numbers(&chooser, list, err) : 0;
}

void devices_release(struct devices *devices)
{
	VECTOR_EACH(device, devices)
		free(device->units.items);
	free(devices->items);
	*devices = (struct devices){ 0 };
}

#include "meter/nvidia/nvml.h"

#include <stddef.h>

#include "gpuacct/base/library.h"

int nvml_explain(nvml_result result, struct error *err)
{
	static const struct {
		nvml_result result;
		const char *text;
	} known[] = {
		{ NVML_FORBIDDEN, "no permission to use the GPU; check the modes of /dev/nvidia*, "
				  "or run inside a job that has it" },
		{ NVML_NO_DRIVER, "the NVIDIA driver is not loaded; load it with \"modprobe "
				  "nvidia\", or run on a node that has GPUs" },
		{ NVML_LOST, "it has fallen off the bus; see dmesg" },
		{ NVML_NEEDS_RESET, "it needs a reset; see dmesg" },
		{ NVML_BLOCKED, "the system blocks access to the GPUs; run inside a job or "
				"container that has some" },
		{ NVML_MISMATCH, "the NVIDIA driver and its library are of different releases; "
				 "reboot, or reload the driver" },
		{ NVML_NO_GPU, "the NVIDIA driver finds no GPU; see \"nvidia-smi -L\"" },
	};

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (known[i].result == result)
			return error_set(err, "%s", known[i].text);
	return error_set(err, "NVML failed with code %u; see whether nvidia-smi works", result);
}

#define FIND(ours, theirs, type)                                                                   \
	nvml->ours = (nvml_call_##type *)library_find(nvml->library, #theirs);

int nvml_open(struct nvml *nvml, struct error *err)
{
	/* Without the .1 the library may be the toolkit's stub, which prints on standard output. */
	static const char *const names[] = { "libnvidia-ml.so.1", NULL };
	nvml_result result;

	nvml->library = library_open(names, err);
	if (!nvml->library)
		return error_advise(err, "it comes with the NVIDIA driver: run on a node that has "
					 "one, or add its folder to LD_LIBRARY_PATH");
	NVML_REQUIRED_CALLS(FIND)
	NVML_OPTIONAL_CALLS(FIND)
	if (!nvml->init || !nvml->shutdown || !nvml->count || !nvml->by_index)
		return error_set(err, "%s lacks NVML's basic functions; update the NVIDIA driver",
				 names[0]);
	result = nvml->init();
	return result == NVML_OK ? 0 : nvml_explain(result, err);
}

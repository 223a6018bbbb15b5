/* Compiles only if our declarations of NVML agree with NVIDIA's header. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stddef.h>

/* Function types are compatible only if they name the same structs. Layouts are compared below. */
#define nvml_memory nvmlMemory_st
#define nvml_memory_v2 nvmlMemory_v2_st
#define nvml_bar1_memory nvmlBAR1Memory_st
#define nvml_utilisation nvmlUtilization_st
#define nvml_process nvmlProcessInfo_v1_st
#define nvml_sample nvmlSample_st
#include "meter/nvidia/nvml_calls.h"
#undef nvml_memory
#undef nvml_memory_v2
#undef nvml_bar1_memory
#undef nvml_utilisation
#undef nvml_process
#undef nvml_sample
#include "meter/nvidia/nvml.h"

#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define SAME_CALL(ours, theirs, type) _Static_assert(SAME_TYPE(theirs, nvml_call_##type), #theirs);
#define NO_CALL(key)

NVML_REQUIRED_CALLS(SAME_CALL)
NVML_OPTIONAL_CALLS(SAME_CALL)
SNAPSHOT_SYSTEM_KEYS(SAME_CALL)
SNAPSHOT_DEVICE_KEYS(SAME_CALL, NO_CALL)

#define SAME_MEMBER(ours, member, theirs, their_member)                                            \
	_Static_assert(sizeof(struct ours) == sizeof(theirs) &&                                    \
			       offsetof(struct ours, member) == offsetof(theirs, their_member) &&  \
			       SAME_TYPE(((struct ours *)0)->member, ((theirs *)0)->their_member), \
		       #theirs "." #their_member)

SAME_MEMBER(nvml_memory, total, nvmlMemory_t, total);
SAME_MEMBER(nvml_memory, free, nvmlMemory_t, free);
SAME_MEMBER(nvml_memory, used, nvmlMemory_t, used);
SAME_MEMBER(nvml_memory_v2, version, nvmlMemory_v2_t, version);
SAME_MEMBER(nvml_memory_v2, total, nvmlMemory_v2_t, total);
SAME_MEMBER(nvml_memory_v2, reserved, nvmlMemory_v2_t, reserved);
SAME_MEMBER(nvml_memory_v2, free, nvmlMemory_v2_t, free);
SAME_MEMBER(nvml_memory_v2, used, nvmlMemory_v2_t, used);
SAME_MEMBER(nvml_bar1_memory, total, nvmlBAR1Memory_t, bar1Total);
SAME_MEMBER(nvml_bar1_memory, free, nvmlBAR1Memory_t, bar1Free);
SAME_MEMBER(nvml_bar1_memory, used, nvmlBAR1Memory_t, bar1Used);
SAME_MEMBER(nvml_utilisation, gpu, nvmlUtilization_t, gpu);
SAME_MEMBER(nvml_utilisation, memory, nvmlUtilization_t, memory);
SAME_MEMBER(nvml_process, pid, nvmlProcessInfo_v1_t, pid);
SAME_MEMBER(nvml_process, used, nvmlProcessInfo_v1_t, usedGpuMemory);
SAME_MEMBER(nvml_sample, stamp_us, nvmlSample_t, timeStamp);
SAME_MEMBER(nvml_sample, value.number, nvmlSample_t, sampleValue.uiVal);

#define SAME_VALUE(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)

SAME_VALUE(NVML_OK, NVML_SUCCESS);
SAME_VALUE(NVML_BAD_ARGUMENT, NVML_ERROR_INVALID_ARGUMENT);
SAME_VALUE(NVML_NOT_FOUND, NVML_ERROR_NOT_FOUND);
SAME_VALUE(NVML_UNSUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME_VALUE(NVML_FORBIDDEN, NVML_ERROR_NO_PERMISSION);
SAME_VALUE(NVML_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE);
SAME_VALUE(NVML_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED);
SAME_VALUE(NVML_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME_VALUE(NVML_LOST, NVML_ERROR_GPU_IS_LOST);
SAME_VALUE(NVML_NEEDS_RESET, NVML_ERROR_RESET_REQUIRED);
SAME_VALUE(NVML_BLOCKED, NVML_ERROR_OPERATING_SYSTEM);
SAME_VALUE(NVML_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME_VALUE(NVML_NO_GPU, NVML_ERROR_GPU_NOT_FOUND);
SAME_VALUE(NVML_CORE_SENSOR, NVML_TEMPERATURE_GPU);
SAME_VALUE(NVML_BUSY_SAMPLES, NVML_GPU_UTILIZATION_SAMPLES);
SAME_VALUE(NVML_UNSIGNED_VALUE, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME_VALUE(NVML_MEMORY_V2, nvmlMemory_v2);
SAME_VALUE(NVML_TEXT_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME_VALUE(NVML_TEXT_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE);

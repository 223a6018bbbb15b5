/*
 * The functions of NVML that we call. None sets anything. They are apart from
 * the structs, so that "make test-headers" can put NVIDIA's in their place.
 */
#pragma once

struct nvml_memory;
struct nvml_memory_v2;
struct nvml_bar1_memory;
struct nvml_utilisation;
struct nvml_process;
struct nvml_sample;

/* NVML's enums are unsigned ints, and its handles point to this. */
typedef struct nvmlDevice_st *nvml_device;
typedef unsigned nvml_result;

typedef nvml_result nvml_call_plain(void);
typedef nvml_result nvml_call_system_number(unsigned *number);
typedef nvml_result nvml_call_system_text(char *text, unsigned size);
typedef nvml_result nvml_call_by_index(unsigned index, nvml_device *device);
typedef nvml_result nvml_call_by_uuid(const char *uuid, nvml_device *device);
typedef nvml_result nvml_call_parent(nvml_device slice, nvml_device *parent);
typedef nvml_result nvml_call_number(nvml_device device, unsigned *number);
typedef nvml_result nvml_call_wide(nvml_device device, unsigned long long *number);
typedef nvml_result nvml_call_text(nvml_device device, char *text, unsigned size);
typedef nvml_result nvml_call_pair(nvml_device device, unsigned *first, unsigned *second);
typedef nvml_result nvml_call_list(nvml_device device, unsigned *count, unsigned *numbers);
typedef nvml_result nvml_call_sensor(nvml_device device, unsigned sensor, unsigned *number);
typedef nvml_result nvml_call_memory(nvml_device device, struct nvml_memory *memory);
typedef nvml_result nvml_call_memory_v2(nvml_device device, struct nvml_memory_v2 *memory);
typedef nvml_result nvml_call_bar1(nvml_device device, struct nvml_bar1_memory *memory);
typedef nvml_result nvml_call_rates(nvml_device device, struct nvml_utilisation *rates);
typedef nvml_result nvml_call_processes(nvml_device device, unsigned *count,
					struct nvml_process *processes);
typedef nvml_result nvml_call_samples(nvml_device device, unsigned kind,
				      unsigned long long after_us, unsigned *type, unsigned *count,
				      struct nvml_sample *samples);
typedef nvml_call_pair nvml_call_first_of_pair, nvml_call_second_of_pair;

/* X(our name, NVML's name, type) */
#define NVML_REQUIRED_CALLS(X)                                                                     \
	X(init, nvmlInit_v2, plain)                                                                \
	X(shutdown, nvmlShutdown, plain)                                                           \
	X(count, nvmlDeviceGetCount_v2, system_number)                                             \
	X(by_index, nvmlDeviceGetHandleByIndex_v2, by_index)

#define NVML_OPTIONAL_CALLS(X)                                                                     \
	X(by_uuid, nvmlDeviceGetHandleByUUID, by_uuid)                                             \
	X(parent, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, parent)                            \
	X(index, nvmlDeviceGetIndex, number)                                                       \
	X(minor_number, nvmlDeviceGetMinorNumber, number)                                          \
	X(name, nvmlDeviceGetName, text)                                                           \
	X(uuid, nvmlDeviceGetUUID, text)                                                           \
	X(energy, nvmlDeviceGetTotalEnergyConsumption, wide)                                       \
	X(power, nvmlDeviceGetPowerUsage, number)                                                  \
	X(utilisation, nvmlDeviceGetUtilizationRates, rates)                                       \
	X(samples, nvmlDeviceGetSamples, samples)                                                  \
	X(memory, nvmlDeviceGetMemoryInfo, memory)                                                 \
	X(memory_v2, nvmlDeviceGetMemoryInfo_v2, memory_v2)                                        \
	X(temperature, nvmlDeviceGetTemperature, sensor)

/*
 * X(key, NVML's name, type) for a snapshot, in watchme's order and spelling.
 * The process calls are the oldest: some drivers changed the newest's struct.
 */
#define SNAPSHOT_SYSTEM_KEYS(X)                                                                    \
	X(nvml_driver_version, nvmlSystemGetDriverVersion, system_text)                            \
	X(nvml_system_nvml_version, nvmlSystemGetNVMLVersion, system_text)                         \
	X(nvml_deviceCount, nvmlDeviceGetCount_v2, system_number)                                  \
	X(nvml_unit_count, nvmlUnitGetCount, system_number)

/* Each follows "nvml_device_". NEVER is for a key that watchme got by calling a setter. */
#define SNAPSHOT_DEVICE_KEYS(X, NEVER)                                                             \
	X(board_id, nvmlDeviceGetBoardId, number)                                                  \
	X(multi_gpu_board, nvmlDeviceGetMultiGpuBoard, number)                                     \
	X(brand, nvmlDeviceGetBrand, number)                                                       \
	X(serial, nvmlDeviceGetSerial, text)                                                       \
	NEVER(set_cpu_affinite)                                                                    \
	X(minor_number, nvmlDeviceGetMinorNumber, number)                                          \
	X(uuid, nvmlDeviceGetUUID, text)                                                           \
	X(inforom_version, nvmlDeviceGetInforomImageVersion, text)                                 \
	X(inforam_checksum, nvmlDeviceGetInforomConfigurationChecksum, number)                     \
	X(display_mode, nvmlDeviceGetDisplayMode, number)                                          \
	X(display_active, nvmlDeviceGetDisplayActive, number)                                      \
	X(persistence_mode, nvmlDeviceGetPersistenceMode, number)                                  \
	X(supported_memory_clocks, nvmlDeviceGetSupportedMemoryClocks, list)                       \
	X(performance_state, nvmlDeviceGetPerformanceState, number)                                \
	X(management_mode, nvmlDeviceGetPowerManagementMode, number)                               \
	X(power_managerment_mode, nvmlDeviceGetPowerManagementMode, number)                        \
	X(power_management_limit, nvmlDeviceGetPowerManagementLimit, number)                       \
	X(power_management_limit_constraints, nvmlDeviceGetPowerManagementLimitConstraints, pair)  \
	X(power_management_default_limit, nvmlDeviceGetPowerManagementDefaultLimit, number)        \
	X(enforced_power_limit, nvmlDeviceGetEnforcedPowerLimit, number)                           \
	X(power_usage, nvmlDeviceGetPowerUsage, number)                                            \
	X(memory_info, nvmlDeviceGetMemoryInfo, memory)                                            \
	X(bar1_memory_info, nvmlDeviceGetBAR1MemoryInfo, bar1)                                     \
	X(compute_mode, nvmlDeviceGetComputeMode, number)                                          \
	X(ecc_mode, nvmlDeviceGetEccMode, pair)                                                    \
	X(current_ecc_mode, nvmlDeviceGetEccMode, first_of_pair)                                   \
	X(pending_ecc_mode, nvmlDeviceGetEccMode, second_of_pair)                                  \
	X(utilization_rates, nvmlDeviceGetUtilizationRates, rates)                                 \
	X(encoder_utilization, nvmlDeviceGetEncoderUtilization, pair)                              \
	X(decoder_utilization, nvmlDeviceGetDecoderUtilization, pair)                              \
	X(pci_replay_counter, nvmlDeviceGetPcieReplayCounter, number)                              \
	X(vbios_version, nvmlDeviceGetVbiosVersion, text)                                          \
	X(compute_running_processes, nvmlDeviceGetComputeRunningProcesses, processes)              \
	X(grapics_running_processes, nvmlDeviceGetGraphicsRunningProcesses, processes)             \
	X(supported_event_types, nvmlDeviceGetSupportedEventTypes, wide)                           \
	X(current_pcie_link_generation, nvmlDeviceGetCurrPcieLinkGeneration, number)               \
	X(max_pcie_link_generation, nvmlDeviceGetMaxPcieLinkGeneration, number)                    \
	X(curr_pcie_link_width, nvmlDeviceGetCurrPcieLinkWidth, number)                            \
	X(max_pcie_link_width, nvmlDeviceGetMaxPcieLinkWidth, number)                              \
	X(supported_clocks_throttle_reasons, nvmlDeviceGetSupportedClocksThrottleReasons, wide)    \
	X(current_clocks_throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, wide)        \
	X(index, nvmlDeviceGetIndex, number)                                                       \
	X(accounting_mode, nvmlDeviceGetAccountingMode, number)                                    \
	X(accounting_pids, nvmlDeviceGetAccountingPids, list)                                      \
	X(accounting_buffer_size, nvmlDeviceGetAccountingBufferSize, number)

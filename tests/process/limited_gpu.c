/* Preloaded, it makes the real GPU seem to lack what LIMITED_GPU names: "pools", as a fractional
 * vGPU does, or "clusters" of more than two blocks, as a small partition does. The CUDA runtime
 * asks the driver for every function through cuGetProcAddress, which it finds with dlsym. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_CLUSTER = 2 };

static __typeof__(cuGetProcAddress)* real_get_function;
static __typeof__(cuDeviceGetAttribute)* real_get_attribute;
static __typeof__(cuLaunchKernelEx)* real_launch;

static CUresult get_attribute(int* value, CUdevice_attribute attribute, CUdevice gpu) {
  const CUresult result = real_get_attribute(value, attribute, gpu);
  if (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) *value = 0;
  return result;
}

static CUresult refuse(void) { return CUDA_ERROR_NOT_SUPPORTED; }

static CUresult largest_cluster(int* size) {
  *size = LARGEST_CLUSTER;
  return CUDA_SUCCESS;
}

static CUresult launch(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                       void** extra) {
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
        config->attrs[i].value.clusterDim.x > LARGEST_CLUSTER) {
      return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
  }
  return real_launch(config, kernel, arguments, extra);
}

static CUresult get_function(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  const CUresult result = real_get_function(name, function, version, flags, status);
  if (result != CUDA_SUCCESS || *function == NULL) return result;
  if (strcmp(name, "cuGetProcAddress") == 0 && version >= 12000) *function = (void*)get_function;
  if (strcmp(getenv("LIMITED_GPU"), "pools") == 0) {
    if (strcmp(name, "cuMemPoolCreate") == 0) *function = (void*)refuse;
    if (strcmp(name, "cuDeviceGetAttribute") == 0) {
      real_get_attribute = (__typeof__(real_get_attribute))*function;
      *function = (void*)get_attribute;
    }
  } else if (strcmp(name, "cuOccupancyMaxPotentialClusterSize") == 0) {
    *function = (void*)largest_cluster;
  } else if (strcmp(name, "cuLaunchKernelEx") == 0 &&
             (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) == 0) {
    real_launch = (__typeof__(real_launch))*function;
    *function = (void*)launch;
  }
  return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void* dlsym(void* library, const char* name) {
  void* (*const real)(void*, const char*) =
      (void* (*)(void*, const char*))dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  /* As a tail call, so that RTLD_NEXT still starts from the caller. */
  if (strcmp(name, "cuGetProcAddress_v2") != 0) return real(library, name);
  real_get_function = (__typeof__(real_get_function))real(library, name);
  return (void*)get_function;
}

/* A CUDA runtime with one card that cannot be opened. It aborts if kernels are registered out of order, and
 * its error string says how many were. SLOWDOWN is the card's single precision over its double. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* handles[256];
static int files;
static void** open_file;
static int kernels;

static void require(int condition) {
  if (!condition) abort();
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): CUDA's
void** __cudaRegisterFatBinary(const int* code) {
  enum { magic = 0x466243b1 };
  require(open_file == NULL && *code == magic);
  return open_file = &handles[files++];
}

void __cudaRegisterFunction(void** handle, const char* on_host, const char* on_device, const char* name,
                            int thread_limit) {
  require(handle == open_file && on_host != NULL && strcmp(on_device, name) == 0 && thread_limit == -1);
  ++kernels;
}

void __cudaRegisterVar(void** handle) { require(handle == open_file); }

void __cudaRegisterFatBinaryEnd(void** handle) {
  require(handle == open_file);
  open_file = NULL;
}

cudaError_t cudaGetDeviceCount(int* count) {
  require(open_file == NULL);
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device) {
  const char* const slowdown = getenv("SLOWDOWN");
  require(device == 0);
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? 8
           : slowdown != NULL                             ? (int)strtol(slowdown, NULL, 10)
                                                          : 2;
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t status) {
  static char text[64];
  (void)snprintf(text, sizeof text, "status %d with %d kernels", (int)status, kernels);
  return text;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

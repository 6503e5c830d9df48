/* Makes the file of NVIDIA's driver seem to exist, and nothing more. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int access(const char* file, int mode) {
  return strcmp(file, "/dev/nvidiactl") == 0 ? 0 : faccessat(AT_FDCWD, file, mode, 0);
}

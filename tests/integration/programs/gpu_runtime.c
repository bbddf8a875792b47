// Stands in for any GPU runtime, by the name that it is loaded under.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

bool is_device_memory(const void* address);  // the program's

static int start(void) { return getenv("MOCK_NO_GPU") != NULL; }

int cuInit(void) { return start(); }
int cudaFree(void) { return start(); }
int hsa_init(void) { return start(); }
int zeInit(void) { return start(); }

// MOCK_DRIVER is what it calls the program's device memory. Without that it cannot tell.
int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, const void* at) {
  const char* kind = getenv("MOCK_DRIVER");
  if (!kind) return 801;
  if (strcmp(kind, "not started") == 0) return 3;
  const bool is_known = is_device_memory(at) && strcmp(kind, "unknown") != 0;
  const unsigned type = !is_known ? 0 : strcmp(kind, "pinned") == 0 ? 1 : 2;
  for (unsigned i = 0; i < count; ++i) {
    if (attributes[i] == 2) *(unsigned*)values[i] = type;
    if (attributes[i] == 7) *(unsigned long long*)values[i] = is_known;
  }
  return 0;
}

// Calls collectives on a stand-in for GPU memory: pages that no load or store may touch. The PMPI_
// functions below make the MPI library GPU-aware, by giving it another mapping of those pages.
//   usage: gpu_buffers early|late|forms|allreduce|program RUNTIME [RUNTIME]
// The last rank loads RUNTIME, and so do all with MOCK_ALL_LOAD. Except with `early`, the same
// calls have run before at the same addresses, which were then host memory. With REAL_CUDA the
// addresses come from RUNTIME, which is CUDA's driver.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define PERSISTENT(Name) MPIX_##Name##_init
#define PROFILED(Name) PMPIX_##Name##_init
#else
#define PERSISTENT(Name) MPI_##Name##_init
#define PROFILED(Name) PMPI_##Name##_init
#endif

enum { MAX_RANKS = 3, LONG = 20000, INTS = 4 * MAX_RANKS * LONG, BYTES = 2 * INTS * sizeof(int) };
enum Form { BLOCKING, NONBLOCKING, PERSISTENT, REFERENCE };

static int *device, *mirror;  // a send buffer, and then a receive buffer
static int reference[2 * INTS], undefined[LONG];
static MPI_Datatype gaps;
static MPI_Op user_sum;
static MPI_Comm row;

static _Atomic int copies;  // messages to itself, since RUNTIME was loaded

bool is_device_memory(const void* address) {
  return device && (size_t)address - (size_t)device < BYTES;
}

static void* reachable(const void* address) {
  if (!is_device_memory(address)) return (void*)address;
  return (char*)mirror + ((size_t)address - (size_t)device);
}

#define QUOTED(name) #name
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, QUOTED(name)))

int PMPI_Sendrecv(const void* send, int n, MPI_Datatype s, int to, int tag, void* recv, int m,
                  MPI_Datatype r, int from, int wanted, MPI_Comm comm, MPI_Status* status) {
  int ranks;
  PMPI_Comm_size(comm, &ranks);
  copies += ranks == 1;
  return NEXT(PMPI_Sendrecv)(reachable(send), n, s, to, tag, reachable(recv), m, r, from, wanted,
                             comm, status);
}

int PMPI_Allreduce(const void* send, void* recv, int n, MPI_Datatype t, MPI_Op op, MPI_Comm comm) {
  return NEXT(PMPI_Allreduce)(reachable(send), reachable(recv), n, t, op, comm);
}

int PROFILED(Allreduce)(const void* send, void* recv, int n, MPI_Datatype t, MPI_Op op,
                        MPI_Comm comm, MPI_Info info, MPI_Request* request) {
  return NEXT(PROFILED(Allreduce))(reachable(send), reachable(recv), n, t, op, comm, info, request);
}

// Without MOCK_PACKS it is like a library whose transport alone knows GPU memory.
int PMPI_Pack(const void* in, int n, MPI_Datatype t, void* out, int room, int* at, MPI_Comm comm) {
  return NEXT(PMPI_Pack)(getenv("MOCK_PACKS") ? reachable(in) : in, n, t, out, room, at, comm);
}

int PMPI_Unpack(const void* in, int size, int* at, void* out, int n, MPI_Datatype t, MPI_Comm c) {
  return NEXT(PMPI_Unpack)(in, size, at, getenv("MOCK_PACKS") ? reachable(out) : out, n, t, c);
}

int MPIX_Query_rocm_support(void) { return getenv("MOCK_QUERY") != NULL; }

// The node's only GPU is MOCK_DEVICE.
int access(const char* path, int mode) {
  const char* gpu = getenv("MOCK_DEVICE");
  if (gpu && strcmp(path, gpu) == 0) return 0;
  const bool is_device = strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm", 8) != 0;
  return is_device ? -1 : faccessat(AT_FDCWD, path, mode, 0);
}

static void add(void* in, void* inout, int* n, MPI_Datatype* type) {
  (void)type;
  for (int i = 0; i < *n; ++i) ((int*)inout)[i] += ((int*)in)[i];
}

#define CASE(Name, name, ...)                                                       \
  if (which-- == 0) {                                                               \
    MPI_Request request = MPI_REQUEST_NULL;                                         \
    if (form == BLOCKING) MPI_##Name(__VA_ARGS__);                                  \
    if (form == REFERENCE) PMPI_##Name(__VA_ARGS__);                                \
    if (form == NONBLOCKING) MPI_I##name(__VA_ARGS__, &request);                    \
    if (form == PERSISTENT) PERSISTENT(Name)(__VA_ARGS__, MPI_INFO_NULL, &request); \
    if (form == PERSISTENT) MPI_Start(&request);                                    \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                          \
    if (form == PERSISTENT) MPI_Request_free(&request);                             \
    return #Name "(" #__VA_ARGS__ ")";                                              \
  }

// Null after the last.
static const char* call(int which, enum Form form, MPI_Comm comm, int* send, int n) {
  int me, ranks;
  MPI_Comm_rank(comm, &me);
  MPI_Comm_size(comm, &ranks);
  int* recv = send + INTS;
  const int root = n % ranks;
  const int counts[] = {n, n, n}, roomy[] = {n + 1, n + 1, n + 1};
  const int places[] = {4 * n, 0, 2 * n}, bytes[] = {16 * n, 0, 8 * n};
  const MPI_Aint wide[] = {16 * n, 0};
  const MPI_Aint half_on_host[] = {(MPI_Aint)undefined - (MPI_Aint)send, 0};
  const MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT};
  CASE(Allreduce, allreduce, send, recv, n, MPI_INT, MPI_SUM, comm)
  CASE(Allreduce, allreduce, MPI_IN_PLACE, recv, n, MPI_INT, user_sum, comm)
  CASE(Allreduce, allreduce, send, recv, n, MPI_DOUBLE_INT, MPI_MAXLOC, comm)
  CASE(Bcast, bcast, recv, n, MPI_INT, root, comm)
  CASE(Bcast, bcast, recv, n, gaps, root, comm)
  CASE(Reduce, reduce, send, recv, n, MPI_INT, MPI_SUM, root, comm)
  CASE(Scan, scan, send, recv, n, MPI_INT, MPI_SUM, comm)
  CASE(Exscan, exscan, send, me == 0 ? undefined : recv, n, MPI_INT, MPI_SUM, comm)
  CASE(Reduce_scatter, reduce_scatter, send, recv, counts, MPI_INT, MPI_SUM, comm)
  CASE(Reduce_scatter_block, reduce_scatter_block, send, recv, n, MPI_INT, MPI_SUM, comm)
  CASE(Gather, gather, send, n, MPI_INT, recv, n, MPI_INT, root, comm)
  CASE(Gatherv, gatherv, send, n, MPI_INT, recv, counts, places, MPI_INT, root, comm)
  CASE(Gatherv, gatherv, send, n, MPI_INT, recv, roomy, places, MPI_INT, root, comm)
  CASE(Scatter, scatter, send, n, MPI_INT, recv, n, MPI_INT, root, comm)
  CASE(Scatterv, scatterv, send, counts, places, MPI_INT, recv, n, MPI_INT, root, comm)
  CASE(Allgather, allgather, send, n, MPI_INT, recv, n, MPI_INT, comm)
  CASE(Allgather, allgather, MPI_IN_PLACE, 0, MPI_INT, recv, n, MPI_INT, comm)
  CASE(Allgatherv, allgatherv, send, n, MPI_INT, recv, counts, places, MPI_INT, comm)
  CASE(Alltoall, alltoall, send, n, MPI_INT, recv, n, MPI_INT, comm)
  CASE(Alltoall, alltoall, send, n, gaps, recv, n, MPI_INT, comm)
  CASE(Alltoallv, alltoallv, send, counts, places, MPI_INT, recv, counts, places, MPI_INT, comm)
  CASE(Alltoallw, alltoallw, send, counts, bytes, ints, recv, counts, bytes, ints, comm)
  CASE(Neighbor_allgather, neighbor_allgather, send, n, MPI_INT, recv, n, MPI_INT, row)
  CASE(Neighbor_allgatherv, neighbor_allgatherv, send, n, MPI_INT, recv, counts, places, MPI_INT,
       row)
  CASE(Neighbor_alltoall, neighbor_alltoall, send, n, MPI_INT, recv, n, MPI_INT, row)
  CASE(Neighbor_alltoallv, neighbor_alltoallv, send, counts, places, MPI_INT, recv, counts, places,
       MPI_INT, row)
  CASE(Neighbor_alltoallw, neighbor_alltoallw, send, counts, wide, ints, recv, counts, wide, ints,
       row)
  CASE(Neighbor_alltoallw, neighbor_alltoallw, send, counts, half_on_host, ints, recv, counts, wide,
       ints, row)
  return NULL;
}

static bool check(int which, enum Form form, MPI_Comm comm, int n) {
  static int calls;
  int me;
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  const int used = 4 * MAX_RANKS * n;
  ++calls;
  for (int i = 0; i < used; ++i) {
    mirror[i] = reference[i] = (i + 5 * me) % 11 * 1000 + calls;
    mirror[INTS + i] = reference[INTS + i] = -i - me;
  }
  const char* name = call(which, form, comm, device, n);
  call(which, REFERENCE, comm, reference, n);
  if (memcmp(mirror + INTS, reference + INTS, used * sizeof(int)) == 0) return name != NULL;
  fprintf(stderr, "FAIL rank %d, form %d, n = %d: %s\n", me, form, n, name);
  _exit(1);
}

// Short buffers in the heap, in a variable and on a stack.
static void* check_program_memory(void* heap) {
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int* const places[] = {heap, undefined, __builtin_alloca(sizeof(int))};
  for (int i = 0; i < 9; ++i) {
    int* sum = places[i % 3];
    *sum = i;
    MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (*sum != i * ranks) _exit(1);
  }
  return NULL;
}

static void allocate_with_cuda(void* driver, const char* function) {
  int (*start)(unsigned) = dlsym(driver, "cuInit");
  int (*retain)(void**, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*use)(void*) = dlsym(driver, "cuCtxSetCurrent");
  int (*allocate)(int**, size_t) = dlsym(driver, function);
  void* context;
  if (start(0) || retain(&context, 0) || use(context) || allocate(&device, BYTES)) _exit(3);
  if (getenv("MOCK_HOST_MEMORY")) mirror = device;
}

static void check_all(const char* scenario) {
  if (strcmp(scenario, "program") == 0) {
    pthread_t thread;
    check_program_memory(sbrk(4096));
    pthread_create(&thread, NULL, check_program_memory, sbrk(4096));
    pthread_join(thread, NULL);
    return;
  }
  const int sizes[] = {2, 301, LONG};
  for (int size = 0; size < 3; ++size) {
    const int n = sizes[size];
    // The third of equal calls takes the fast path, and a race needs many more.
    const int repeats = strcmp(scenario, "allreduce") == 0 && n < LONG ? 3000 : 3;
    for (int i = 0; i < repeats; ++i) check(0, BLOCKING, MPI_COMM_WORLD, n);
    for (int i = 0; i < 3; ++i) check(0, BLOCKING, MPI_COMM_SELF, n);
    for (int which = 1; strcmp(scenario, "late") == 0 && check(which, BLOCKING, MPI_COMM_WORLD, n);
         ++which) {
      for (int i = 0; i < 2 && n < LONG; ++i) check(which, BLOCKING, MPI_COMM_WORLD, n);
    }
    for (int which = 0; strcmp(scenario, "forms") == 0; ++which) {
      if (!check(which, NONBLOCKING, MPI_COMM_WORLD, n)) break;
      // A persistent call has a set-up of its own, after which only this one is GPU-aware.
      if (which == 0) check(which, PERSISTENT, MPI_COMM_WORLD, n);
    }
  }
}

int main(int argc, char** argv) {
  int me, ranks, level;
  (getenv("MOCK_PACKS") ? PMPI_Init_thread : MPI_Init_thread)(&argc, &argv, MPI_THREAD_SERIALIZED,
                                                              &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int file = memfd_create("device", 0);
  if (argc < 3 || ranks > MAX_RANKS || ftruncate(file, BYTES) != 0) return 2;
  mirror = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  device = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &gaps);
  MPI_Type_commit(&gaps);
  MPI_Op_create(add, 1, &user_sum);
  MPI_Comm last_in_the_middle;
  MPI_Comm_split(MPI_COMM_WORLD, 0, me == ranks - 1 ? 1 : 2 * me, &last_in_the_middle);
  MPI_Cart_create(last_in_the_middle, 1, &ranks, (int[]){0}, 0, &row);
  MPI_Comm_free(&last_in_the_middle);

  if (strcmp(argv[1], "early") != 0) check_all(argv[1]);
  if (me == ranks - 1 || getenv("MOCK_ALL_LOAD")) {
    void* runtime = dlopen(argv[2], RTLD_NOW);
    if (!runtime || (argc > 3 && !dlopen(argv[3], RTLD_NOW))) return 3;
    if (!getenv("MOCK_HOST_MEMORY")) mprotect(device, BYTES, PROT_NONE);
    if (getenv("REAL_CUDA")) allocate_with_cuda(runtime, getenv("REAL_CUDA"));
  }
  copies = 0;
  check_all(argv[1]);
  if (me == ranks - 1) printf("%d copies\n", copies);
  MPI_Comm_free(&row);
  MPI_Type_free(&gaps);
  MPI_Op_free(&user_sum);
  MPI_Finalize();
  puts("done");
}

/* Cases that need no CUDA of their own. In C, so that the program brings no C++ runtime. */
#include <cblas.h>
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "process/cases.h"

/* No BLAS is linked. A test that needs the program to have one preloads it. */
static __typeof__(cblas_sgemm)* sgemm;

static int ran_on_gpu(void) {
  return strcmp(((const char* (*)(void))preloaded("fastgemm_last_kernel"))(), "host") != 0;
}

static float* filled(size_t count, float value) {
  float* const values = malloc(count * sizeof(float));
  for (size_t i = 0; i < count; ++i) values[i] = value;
  return values;
}

static void multiply(int n, const void* a, const void* b, void* c) {
  sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
}

static void multiply_ones(int n) {
  float* const ones = filled((size_t)n * n, 1);
  float* const c = filled((size_t)n * n, 0);
  multiply(n, ones, ones, c);
  EXPECT(c[0] == (float)n && c[(size_t)n * n - 1] == (float)n);
  free(ones);
  free(c);
}

static void* in_thread(void* (*body)(void*), size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_t thread;
  void* result = NULL;
  pthread_attr_init(&attributes);
  EXPECT(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
  EXPECT(pthread_create(&thread, &attributes, body, NULL) == 0);
  pthread_join(thread, &result);
  return result;
}

static void misaligned(char** arguments) {
  const float ones[4] = {1, 1, 1, 1};
  char* const memory = malloc(64);
  float c[4];
  (void)arguments;
  for (int skew = 1; skew < 4; ++skew) {
    memcpy(memory + skew, ones, sizeof ones);
    multiply(2, ones, memory + skew, memory + 32 + skew);
    memcpy(c, memory + 32 + skew, sizeof c);
    EXPECT(c[0] == 2 && c[3] == 2);
  }
  free(memory);
}

static void empty_matrix(char** arguments) {
  float c[4] = {1, 2, 3, 4};
  (void)arguments;
  sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 0, 1, c, 2, c, 0, 0, c, 2);
  EXPECT(c[0] == 0 && c[3] == 0);
}

static void rounding_upwards(char** arguments) {
  enum { N = 64 };
  float* const a = filled(N * N, 0);
  float* const c = filled(N * N, 0);
  float* const ones = filled(N * N, 1);
  (void)arguments;
  a[0] = 1;
  a[1] = 0x1p-30F;
  fesetround(FE_UPWARD);
  multiply(N, a, ones, c);
  fesetround(FE_TONEAREST);
  EXPECT(c[0] == 1 + 0x1p-23F);
  multiply(N, a, ones, c);
  EXPECT(c[0] == 1 && ran_on_gpu());
}

static void* use_stack(void* unused) {
  volatile char frame[8 << 10];
  for (size_t i = sizeof frame; i-- > 0;) frame[i] = 1;
  return frame[0] ? unused : NULL;
}

static void* multiply_in_thread(void* unused) {
  multiply_ones(2);
  return unused;
}

static void small_stacks(char** arguments) {
  (void)arguments;
  in_thread(use_stack, 20 << 10);
}

static void call_on_small_stack(char** arguments) {
  (void)arguments;
  in_thread(multiply_in_thread, 20 << 10);
}

static volatile int call_ended = 0;

static void* call_while_cancelled(void* unused) {
  pthread_cancel(pthread_self());
  multiply_ones(2);
  call_ended = 1;
  pthread_testcancel();
  return unused;
}

static void cancelled(char** arguments) {
  (void)arguments;
  EXPECT(in_thread(call_while_cancelled, 8 << 20) == PTHREAD_CANCELED && call_ended);
}

/* Only a thread that does not block the signal can be killed by it. */
static void signal_awaited(char** arguments) {
  sigset_t term;
  int signal = 0;
  (void)arguments;
  multiply_ones(1500);
  EXPECT(ran_on_gpu());
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, NULL);
  kill(getpid(), SIGTERM);
  usleep(100000);
  EXPECT(sigwait(&term, &signal) == 0 && signal == SIGTERM);
}

/* Run under a limit of 16 GiB. */
static void address_space(char** arguments) {
  (void)arguments;
  multiply_ones(64);
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  EXPECT(mmap(NULL, (size_t)12 << 30, PROT_NONE, flags, -1, 0) != MAP_FAILED);
}

static int exits_well(pid_t child) {
  int status = -1;
  if (waitpid(child, &status, 0) != child) return 0;
  if (WIFSIGNALED(status)) fprintf(stderr, "a child ended by signal %d\n", WTERMSIG(status));
  return status == 0;
}

static pid_t fork_and_multiply(int n, int seconds) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(seconds);
  multiply_ones(n);
  _exit(0);
}

/* The process's first call, with forks beside it. Each child makes a call of its own. */
static void fork_beside_first_call(int forks, int delay_microseconds, int n) {
  pthread_t thread;
  pid_t children[16];
  pthread_create(&thread, NULL, multiply_in_thread, NULL);
  for (int i = 0; i < forks; ++i) {
    if (delay_microseconds != 0) usleep(delay_microseconds);
    /* The children's GPU contexts are made one after the other. */
    children[i] = fork_and_multiply(n, 10 + 2 * forks);
  }
  pthread_join(thread, NULL);
  for (int i = 0; i < forks; ++i) EXPECT(exits_well(children[i]));
}

/* ROUNDS FORKS_IN_EACH LONGEST_DELAY SIZE_IN_THE_CHILD */
static void forks(char** arguments) {
  long numbers[4];
  for (int i = 0; i < 4; ++i) numbers[i] = strtol(arguments[i], NULL, 10);
  for (long round = 0; round < numbers[0]; ++round) {
    const pid_t fresh = fork();
    if (fresh == 0) {
      fork_beside_first_call((int)numbers[1], (int)(round * 7919 % numbers[2]), (int)numbers[3]);
      _exit(0);
    }
    EXPECT(exits_well(fresh));
  }
}

static atomic_int size_to_repeat; /* 0 ends the calls */

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static int takes_lock;

static void lock(void) { pthread_mutex_lock(&programs_lock); }
static void unlock(void) { pthread_mutex_unlock(&programs_lock); }

static void* repeat_calls(void* unused) {
  for (int n = size_to_repeat; n != 0; n = size_to_repeat) {
    if (takes_lock) {
      usleep(2000);
      lock();
      usleep(1000); /* so that a fork finds the lock taken, and no call begun */
    }
    multiply_ones(n);
    if (takes_lock) unlock();
  }
  return unused;
}

/* FORKS SIZE. With two threads, there is hardly a moment when neither is in a call. */
static void forks_beside_calls(char** arguments) {
  pthread_t threads[2];
  const int n = (int)strtol(arguments[1], NULL, 10);
  size_to_repeat = n;
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, repeat_calls, NULL);
  for (long left = strtol(arguments[0], NULL, 10); left > 0; --left)
    EXPECT(exits_well(fork_and_multiply(n, 10)));
  size_to_repeat = 0;
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

/* This is how a careful program keeps its forks and its BLAS calls apart. */
static void forks_beside_locked_calls(char** arguments) {
  takes_lock = 1;
  pthread_atfork(lock, unlock, unlock);
  multiply_ones(2);
  forks_beside_calls(arguments);
}

static atomic_int has_forked;

static void note_fork(void) { has_forked = 1; }

static void* call_during_fork(void* unused) {
  usleep(600000);
  multiply_ones(1); /* it has three delays, each of which could give up after 5 s */
  usleep(300000);
  EXPECT(has_forked);
  return unused;
}

/* The BLAS is slow_blas.c. Calls that begin while the fork waits must not overtake it. */
static void fork_beside_a_long_call(char** arguments) {
  pthread_t threads[2];
  (void)arguments;
  pthread_atfork(note_fork, NULL, NULL);
  multiply_ones(1);
  size_to_repeat = 3;
  pthread_create(&threads[0], NULL, repeat_calls, NULL);
  pthread_create(&threads[1], NULL, call_during_fork, NULL);
  usleep(300000);
  size_to_repeat = 0;
  EXPECT(exits_well(fork_and_multiply(1, 10)));
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

static void multiply_in_handler(void) { multiply_ones(200); }

/* These handlers start the BLAS's threads again, after its own has stopped them. */
static void calls_from_fork_handlers(char** arguments) {
  (void)arguments;
  pthread_atfork(multiply_in_handler, multiply_in_handler, multiply_in_handler);
  multiply_ones(2);
  EXPECT(exits_well(fork_and_multiply(200, 10)));
}

static void count_copying_threads(char** arguments) {
  int threads = 0;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  (void)arguments;
  multiply_ones(5000);
  EXPECT(ran_on_gpu());
  DIR* const tasks = opendir("/proc/self/task");
  for (const struct dirent* task = readdir(tasks); task != NULL; task = readdir(tasks)) {
    char path[300];
    char name[32] = "";
    cpu_set_t its;
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
    FILE* const file = fopen(path, "r");
    if (file == NULL) continue;
    if (fgets(name, sizeof name, file) != NULL && strcmp(name, "fastgemm-copy\n") == 0) {
      sched_getaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof its, &its);
      CPU_OR(&cores, &cores, &its);
      ++threads;
    }
    fclose(file);
  }
  closedir(tasks);
  printf("%d %d\n", threads, CPU_COUNT(&cores));
}

static void print_info(char** arguments) {
  (void)arguments;
  puts(((const char* (*)(void))preloaded("fastgemm_info"))());
}

int main(int argc, char** argv) {
  const struct Case cases[] = {{"misaligned", misaligned},
                               {"empty_matrix", empty_matrix},
                               {"rounding_upwards", rounding_upwards},
                               {"small_stacks", small_stacks},
                               {"call_on_small_stack", call_on_small_stack},
                               {"cancelled", cancelled},
                               {"signal_awaited", signal_awaited},
                               {"address_space", address_space},
                               {"forks", forks},
                               {"forks_beside_calls", forks_beside_calls},
                               {"forks_beside_locked_calls", forks_beside_locked_calls},
                               {"fork_beside_a_long_call", fork_beside_a_long_call},
                               {"calls_from_fork_handlers", calls_from_fork_handlers},
                               {"count_copying_threads", count_copying_threads},
                               {"print_info", print_info}};
  sgemm = (__typeof__(sgemm))preloaded("cblas_sgemm");
  return run_case(cases, sizeof cases / sizeof cases[0], argc, argv);
}

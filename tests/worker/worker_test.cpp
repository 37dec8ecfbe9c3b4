// Real worker processes. Each case runs in a forked program of its own, and afterwards nothing of
// its worker may be left.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "core/cores.h"
#include "core/stopwatch.h"
#include "runtime/exact_product.h"
#include "support/exact_routine.h"
#include "support/run_tests.h"

namespace fastgemm::testing {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

bool has_real_gpu = false;

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// Those that live, and have inherited this program's mark.
std::vector<pid_t> workers() {
  const std::string mark = std::string("WORKER_TEST_MARK=") + std::getenv("WORKER_TEST_MARK");
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    if (contents_of(entry.path() / "cmdline").find("libfastgemm") != std::string::npos &&
        contents_of(entry.path() / "environ").find(mark) != std::string::npos) {
      found.push_back(std::stoi(entry.path().filename()));
    }
  }
  return found;
}

template <class Condition>
bool comes_true(const Condition& holds, double seconds = 20) {
  for (const Stopwatch waited; waited.seconds() < seconds; std::this_thread::sleep_for(10ms)) {
    if (holds()) return true;
  }
  return false;
}

bool ran_on_gpu() { return std::strcmp(fastgemm_last_kernel(), "host") != 0; }

bool has_shared_memory() {
  return contents_of("/proc/self/maps").find("memfd:fastgemm") != std::string::npos;
}

// A forked program has no report of its own, so it tells its first failure and ends.
void expect(bool holds, const std::string& what) {
  if (holds) return;
  std::cerr << "not so: " << what << "\n";
  _exit(1);
}

void multiply(const Recipe& recipe = {90, 70, 20}) {
  const ExactProduct product(recipe);
  expect(product.call() == FASTGEMM_SUCCESS && product.is_right(), "a product is right");
}

void multiply_in_worker() {
  multiply();
  expect(ran_on_gpu() && workers().size() == 1, "one worker ran the product");
}

template <class Body>
void check_program(const Body& body, int expected_status = 0) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    alarm(500);
    body();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == expected_status);
  CHECK(comes_true([] { return workers().empty(); }));
}

void deny(unsigned system_call) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(rules), rules};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
         "a system call can be denied");
}

// Each call takes a worker of its own down at a random point.
void run_calls_under(int signal) {
  setenv("FASTGEMM_TEST_PATIENCE_MS", has_real_gpu ? "2000" : "300", 1);
  std::mt19937 random(static_cast<unsigned>(signal));
  const std::vector<Routine> routines = other_routines();
  const int rounds = (has_real_gpu ? 1 : 4) * (signal == SIGKILL ? 5 : 1);
  int disturbed = 0;
  for (int round = 0; round < rounds || (disturbed == 0 && round < 100); ++round) {
    expect(comes_true([] { return multiply(), ran_on_gpu(); }, 60), "a new worker starts");
    const pid_t worker = workers().at(0);
    const char* const overwriting = round % 4 == 1 ? "dtrsm" : "strmm";
    ExactProduct product({.m = 150, .n = 140, .k = 30});
    ExactRoutine routine(random_call(random,
                                     round % 2 == 1 ? kRoutines[routine_named(overwriting)]
                                                    : routines[random() % routines.size()],
                                     60, 90));
    const auto call = [&] {
      product.restore();
      routine.restore();
      const bool is_product = round % 4 == 0;
      expect((is_product ? product.call() : routine.run()) == FASTGEMM_SUCCESS, "a call succeeds");
      expect(is_product ? product.is_right() : routine.is_right(),
             "it is right: " + routine.description());
    };
    call();
    const Stopwatch stopwatch;
    call();
    const std::chrono::duration<double> delay(stopwatch.seconds() *
                                              static_cast<double>(random() % 100) / 100);
    std::thread killer([&] {
      std::this_thread::sleep_for(delay);
      kill(worker, signal);
    });
    call();
    disturbed += int{!ran_on_gpu()};
    killer.join();
    call();
    expect(comes_true([&] { return std::ranges::count(workers(), worker) == 0; }),
           "the old worker ends");
  }
  expect(disturbed != 0, "a call was disturbed");
}

TEST_CASE("the program does not notice its worker") {
  check_program([] {
    static std::atomic<int> signals = 0;
    std::ignore = std::signal(SIGCHLD, [](int /*signal*/) { ++signals; });
    int ends[2];
    expect(pipe(ends) == 0 && chdir("/") == 0, "it has a pipe, and another folder");
    const auto count_files = [] {
      return std::ranges::distance(fs::directory_iterator("/proc/self/fd"));
    };
    const auto files = count_files();
    multiply_in_worker();
    const pid_t worker = workers()[0];
    expect(count_files() == files, "no file stays open");
    expect(contents_of("/proc/self/maps").find("/dev/nvidia") == std::string::npos,
           "CUDA has not started here");
    expect(getsid(worker) != getsid(0), "the worker is out of the terminal's reach");
    const cpu_set_t ours = process_cores();
    cpu_set_t its{};
    sched_getaffinity(worker, sizeof its, &its);
    expect(CPU_EQUAL(&ours, &its), "once started, the worker has all the program's cores");
    close(ends[1]);
    pollfd end{ends[0], POLLIN, 0};
    expect(poll(&end, 1, 5000) == 1, "the worker does not hold the pipe open");
    expect(waitpid(-1, nullptr, WNOHANG | __WALL) == -1, "the program has no child");
    kill(worker, SIGKILL);
    expect(comes_true([] { return !has_shared_memory(); }), "the shared memory goes back");
    expect(signals == 0, "no signal came");
  });
}

TEST_CASE("every routine is right through the worker") {
  check_program([] {
    std::mt19937 random(1);
    for (const Routine& each : other_routines()) {
      ExactRoutine routine(random_call(random, each, 20, 140));
      expect(routine.run() == FASTGEMM_SUCCESS && routine.is_right() && ran_on_gpu(),
             routine.description());
    }
    multiply({.m = 30, .n = 20, .k = 9000});
    multiply(
        {.m = 20, .n = 24, .k = 16, .batch = 15, .input = Element::f16, .output = Element::f16});
    expect(ran_on_gpu(), "so is a batch");
  });
}

TEST_CASE("a worker that is killed or stopped during a call leaves the result right") {
  for (const int signal : {SIGKILL, SIGSTOP}) check_program([&] { run_calls_under(signal); });
}

TEST_CASE("the worker ends with its program") {
  SUBCASE("that is killed") {
    check_program([] { multiply_in_worker(), kill(getpid(), SIGKILL); }, SIGKILL);
  }
  SUBCASE("that exits while the worker is stopped") {
    check_program([] { multiply_in_worker(), kill(workers()[0], SIGSTOP); });
  }
  SUBCASE("that exits while the worker starts") {
    check_program(
        [] { std::thread([] { multiply(); }).detach(), std::this_thread::sleep_for(3ms); });
  }
  SUBCASE("that becomes another") {
    const pid_t child = fork();
    if (child == 0) {
      multiply_in_worker();
      execlp("sleep", "sleep", "60", nullptr);
    }
    CHECK(comes_true(
        [&] { return contents_of("/proc/" + std::to_string(child) + "/comm") == "sleep\n"; }));
    CHECK(comes_true([] { return workers().empty(); }));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
}

TEST_CASE("the child of a fork during a call gets a worker of its own") {
  check_program([] {
    multiply_in_worker();
    std::atomic<bool> is_done = false;
    std::thread caller([&] {
      while (!is_done) multiply();
    });
    for (int i = 0; i < 3; ++i) {
      const pid_t child = fork();
      if (child == 0) {
        expect(!has_shared_memory(), "the child has none of its parent's shared memory");
        multiply();
        _exit(ran_on_gpu() ? 0 : 1);
      }
      int status = -1;
      waitpid(child, &status, 0);
      expect(status == 0, "the child used the GPU");
    }
    is_done = true;
    caller.join();
  });
}

// A BLAS so slow that any GPU would beat it.
void prefer_gpu() {
  unsetenv("FASTGEMM_DEVICE");
  setenv("FASTGEMM_HOST_BLAS", std::getenv("WORKER_TEST_SLOW_BLAS"), 1);
}
constexpr Recipe kWorthIt{.m = 300, .n = 300, .k = 300};

TEST_CASE("a worker starts when it would gain, and ends after a rest") {
  check_program([] {
    prefer_gpu();
    multiply();
    expect(workers().empty(), "a small call starts none");
    for (int round = 0; round < 2; ++round) {
      expect(comes_true([] { return multiply(kWorthIt), !workers().empty(); }),
             "large calls start one");
      expect(comes_true([] { return workers().empty() && !has_shared_memory(); }), "it ends");
    }
  });
}

TEST_CASE("with no worker to be had, the CPU computes, and CUDA does not start") {
  const auto check_with = [](const auto& hinder) {
    check_program([&] {
      prefer_gpu();
      hinder();
      for (int i = 0; i < 12; ++i) {
        multiply(kWorthIt);
        expect(!ran_on_gpu(), "the CPU computed");
      }
      expect(contents_of("/proc/self/maps").find("/dev/nvidia") == std::string::npos,
             "CUDA has not started here");
    });
  };
  check_with([] { deny(SYS_execve); });
  check_with([] { deny(SYS_memfd_create); });
  check_with([] {
    const rlimit limit{1 << 16, 1 << 16};
    setrlimit(RLIMIT_FSIZE, &limit);
  });
  if (has_real_gpu) return check_with([] { setenv("CUDA_VISIBLE_DEVICES", "", 1); });
  check_with([] { setenv("FAKE_GPU_IS_EXCLUSIVE", "1", 1); });
  check_with([] { setenv("FAKE_GPU_IS_FULL", "1", 1); });
}

TEST_CASE("a user who insists on the GPU gets it even where exec is denied") {
  check_program([] {
    deny(SYS_execve);
    multiply();
    expect(ran_on_gpu() && workers().empty(), "the program ran it itself");
  });
}

// In a child, since this process must not start CUDA. Its status is 0 for the fake device, 1 for a
// real GPU, and 2 for none.
int find_gpu() {
  if (fork() == 0) {
    const std::string info = fastgemm_info();
    if (info.find("runs on device") == std::string::npos) _exit(2);
    _exit(info.find("0: fake") == std::string::npos ? 1 : 0);
  }
  int status = 0;
  wait(&status);
  return WEXITSTATUS(status);
}

}  // namespace
}  // namespace fastgemm::testing

int main(int argc, char** argv) {
  using namespace fastgemm::testing;
  const int kind = find_gpu();
  if (kind == 2) return kSkipped;
  has_real_gpu = kind == 1;
  setenv("WORKER_TEST_MARK", (std::to_string(getpid()) + ";").c_str(), 1);
  // Small products then take many steps and chunks.
  setenv("FASTGEMM_DEVICE", "gpu", 1);
  setenv("FASTGEMM_DEVICE_MEMORY", "200K", 1);
  setenv("FASTGEMM_PINNED_MEMORY", "24K", 1);
  setenv("FASTGEMM_THREADS", "2", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  return run_tests(argc, argv);
}

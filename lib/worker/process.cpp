#include "worker/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "core/error.h"
#include "core/scopes.h"
#include "worker/server.h"

namespace fastgemm::worker {
namespace {

constexpr int kSharedFile = 3;

// Absolute, since the program may have changed its folder since it loaded the library.
std::string path_of_library(const void* inside) {
  const SetupScope scope;
  Dl_info info{};
  void* library = nullptr;
  char folder[PATH_MAX] = "";
  if (dladdr1(inside, &info, &library, RTLD_DL_LINKMAP) == 0 ||
      static_cast<link_map*>(library)->l_name[0] == '\0') {
    throw Error(FASTGEMM_NOT_SUPPORTED, "fastgemm is not a shared library here");
  }
  if (info.dli_fname[0] == '/' || dlinfo(library, RTLD_DI_ORIGIN, folder) != 0)
    return info.dli_fname;
  return folder + ("/" + std::filesystem::path(info.dli_fname).filename().string());
}

// Both clones share the program's memory, as after vfork, so they make system calls and no more.
struct Launch {
  static constexpr std::size_t kStackBytes = 64 << 10;

  int clone_onto(std::size_t stack, int (*body)(void*), int signal) {
    return clone(body, stacks.data() + (stack + 1) * kStackBytes, CLONE_VM | CLONE_VFORK | signal,
                 this);
  }

  int shared_file;
  std::vector<const char*> arguments;
  std::vector<const char*> environment;
  std::vector<std::byte> stacks = std::vector<std::byte>(2 * kStackBytes);
  int worker = -1;
  int error = 0;
};

[[gnu::no_sanitize("address", "thread")]] int become_worker(void* erased) {
  Launch& launch = *static_cast<Launch*>(erased);
  syscall(SYS_setsid);
  if (launch.shared_file != kSharedFile) syscall(SYS_dup3, launch.shared_file, kSharedFile, 0);
  syscall(SYS_fcntl, kSharedFile, F_SETFD, 0);
  for (int file = 0; file < kSharedFile; ++file) syscall(SYS_close, file);
  syscall(SYS_execve, launch.arguments[0], launch.arguments.data(), launch.environment.data());
  launch.error = errno;
  return 1;
}

// A clone that asks for no signal sends none when it ends, but only if it never calls exec. So it
// leaves that to a child of its own, which the system then adopts.
[[gnu::no_sanitize("address", "thread")]] int start_and_leave(void* erased) {
  Launch& launch = *static_cast<Launch*>(erased);
  launch.worker = launch.clone_onto(1, become_worker, SIGCHLD);
  if (launch.worker < 0) launch.error = errno;
  if (launch.worker > 0 && launch.error != 0)
    syscall(SYS_wait4, launch.worker, nullptr, 0, nullptr);
  return 0;
}

void close_inherited_files() {
  std::error_code ignored;
  std::vector<int> files;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    files.push_back(std::stoi(entry.path().filename()));
  for (const int file : files) close(file);
  // Or the driver's files would get these numbers.
  for (int file = 0; file <= STDERR_FILENO; ++file) open("/dev/null", O_RDWR);
}

// The loader leaves a program's own constructors to the start-up code, which a library lacks.
void run_constructors() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(run_constructors), &info);
  using Constructor = void(int, char**, char**);
  Constructor* const* constructors = nullptr;
  std::size_t count = 0;
  for (const ElfW(Dyn)* entry = _DYNAMIC; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_INIT_ARRAYSZ) count = entry->d_un.d_val / sizeof(void*);
    if (entry->d_tag == DT_INIT_ARRAY)
      constructors =
          reinterpret_cast<Constructor**>(static_cast<char*>(info.dli_fbase) + entry->d_un.d_ptr);
  }
  for (std::size_t i = 0; constructors != nullptr && i < count; ++i)
    constructors[i](0, environ, environ);
}

void work() {
  struct stat file {};
  if (fstat(kSharedFile, &file) != 0 || static_cast<std::size_t>(file.st_size) < kMailboxBytes)
    return;
  void* const memory = mmap(nullptr, static_cast<std::size_t>(file.st_size), PROT_READ | PROT_WRITE,
                            MAP_SHARED, kSharedFile, 0);
  if (memory == MAP_FAILED) return;
  Mailbox& mailbox = *static_cast<Mailbox*>(memory);
  if (std::strcmp(mailbox.version.data(), FASTGEMM_VERSION) != 0 || mailbox.size != sizeof mailbox)
    return;
  prctl(PR_SET_NAME, "fastgemm-worker");
  close_inherited_files();
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  // On a thread of its own, so that not even a driver that hangs keeps the worker alive.
  std::thread([&mailbox] {
    while (!mailbox.program.wait_until_gone(0.1) &&
           (kill(mailbox.program_id, 0) == 0 || errno != ESRCH)) {
    }
    _exit(0);
  }).detach();
  serve(mailbox, false);
}

}  // namespace

int start_process(int shared_file) {
  const std::string loader = path_of_library(reinterpret_cast<void*>(_r_debug.r_ldbase));
  const std::string library = path_of_library(reinterpret_cast<void*>(start_process));
  Launch launch{shared_file, {loader.c_str(), library.c_str(), nullptr}, {}};
  // The worker must preload nothing, and its orders are its only settings.
  std::vector<std::string> variables;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    const std::string_view text = *each;
    const bool is_setting =
        text.starts_with("FASTGEMM_") && !text.starts_with("FASTGEMM_UNKNOWN_CARD=");
    if (!is_setting && !text.starts_with("LD_PRELOAD=") && !text.starts_with("LD_AUDIT="))
      variables.emplace_back(text);
  }
  for (const std::string& variable : variables) launch.environment.push_back(variable.c_str());
  launch.environment.push_back(nullptr);

  const SignalBlock signals;
  const int child = launch.clone_onto(0, start_and_leave, 0);
  const int error = child < 0 ? errno : launch.error;
  if (child > 0) waitpid(child, nullptr, __WALL);
  if (error != 0 || launch.worker <= 0) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                std::string("could not start a worker process: ") + std::strerror(error));
  }
  return launch.worker;
}

}  // namespace fastgemm::worker

// The library's entry point, when the loader runs it as a program.
#ifdef __x86_64__
extern "C" [[gnu::force_align_arg_pointer]] void fastgemm_worker_main() noexcept;
#endif
extern "C" void fastgemm_worker_main() noexcept {
  fastgemm::worker::run_constructors();
  fastgemm::worker::work();
  _exit(0);
}

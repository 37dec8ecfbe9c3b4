#include "tools/command/launch.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/image.h"
#include "core/message.h"
#include "runtime/settings.h"

namespace fastgemm::command {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

// The one that this command was itself loaded with.
std::filesystem::path library_path() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_NEXT, "fastgemm_version"), &library) == 0) {
    throw std::runtime_error("could not find libfastgemm.so");
  }
  return std::filesystem::canonical(library.dli_fname);
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
  if (setenv(name.c_str(), value.c_str(), 1) != 0) {
    throw std::system_error(errno, std::generic_category(), "could not set " + name);
  }
}

void prepare_environment(const Arguments& arguments) {
  for (const auto& [name, value] : arguments.variables) set_variable(name, value);
  set_variable(kUnderCommandVariable, "1");
  const std::filesystem::path library = library_path();
  std::filesystem::path folder = library.parent_path();
  if (folder.string().find(':') != std::string::npos) {
    throw std::runtime_error("the loader cannot preload a path with a colon: " + library.string());
  }
  if (!exists(folder / kCublasNames))
    throw std::runtime_error(fmt::format("could not find {} in {}", kCublasNames, folder.string()));
  // A space separates entries in LD_PRELOAD, but not in LD_LIBRARY_PATH.
  if (folder.string().find(' ') != std::string::npos) {
    set_variable("LD_LIBRARY_PATH", joined(variable("LD_LIBRARY_PATH"), folder));
    folder.clear();
  }
  const std::string ours = joined(folder / library.filename(), folder / kCublasNames);
  // The library has the same default, but loses to a program that has defaults of its own.
  set_variable("ASAN_OPTIONS", joined("verify_asan_link_order=0", variable("ASAN_OPTIONS")));
  // Ahead of a preloaded BLAS, but behind a sanitizer's runtime, which insists on being first.
  const std::string others = variable("LD_PRELOAD");
  const bool sanitized = others.find("san.so") != std::string::npos ||
                         others.find("libclang_rt.") != std::string::npos;
  set_variable("LD_PRELOAD", sanitized ? joined(others, ours) : joined(ours, others));
}

int become(char** program) {
  execvp(program[0], program);
  const std::error_code error(errno, std::generic_category());
  print_message("could not run '{}': {}", program[0], error.message());
  return error == std::errc::no_such_file_or_directory ? 127 : 126;
}

int run_child(char** program) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&awaited, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto on_child_before = std::signal(SIGCHLD, SIG_DFL);  // if ignored, it leaves no status
  const pid_t child = fork();
  if (child == -1) throw std::system_error(errno, std::generic_category(), "could not fork");
  if (child == 0) {
    static_cast<void>(std::signal(SIGCHLD, on_child_before));
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(become(program));
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&awaited, &info);
    // What the terminal sends has reached the child already.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(child, signal);
  }
  return status;
}

int pass_on(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{0, 0};  // ours would replace the child's
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(std::raise(signal));
  return 128 + signal;
}

}  // namespace fastgemm::command

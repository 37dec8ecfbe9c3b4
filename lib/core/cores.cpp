#include "core/cores.h"

#include <dirent.h>

#include <climits>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "core/loader.h"
#include "core/scopes.h"
#include "core/text.h"

namespace fastgemm {
namespace {

void add_cores_of(pid_t thread, cpu_set_t& cores) {
  cpu_set_t its;
  if (sched_getaffinity(thread, sizeof its, &its) == 0) CPU_OR(&cores, &cores, &its);
}

template <class Body>
void for_each_thread(const char* folder, Body body) {
  DIR* const threads = opendir(folder);
  if (threads == nullptr) return;
  while (const dirent* const entry = readdir(threads)) {
    if (const auto thread = parse_int(entry->d_name, 1, INT_MAX)) body(*thread);
  }
  closedir(threads);
}

// GCC's OpenMP binds the first thread as it loads, long before any other exists. Its places are the
// cores that the process had until then.
void add_openmp_places(const std::string& path, cpu_set_t& cores) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                      dlclose);
  if (!library) return;
  auto* const count_places =
      reinterpret_cast<int (*)()>(dlsym(library.get(), "omp_get_num_places"));
  auto* const count_cores =
      reinterpret_cast<int (*)(int)>(dlsym(library.get(), "omp_get_place_num_procs"));
  auto* const list_cores =
      reinterpret_cast<void (*)(int, int*)>(dlsym(library.get(), "omp_get_place_proc_ids"));
  if (count_places == nullptr || count_cores == nullptr || list_cores == nullptr) return;
  for (int place = 0; place < count_places(); ++place) {
    std::vector<int> numbers(static_cast<std::size_t>(count_cores(place)));
    list_cores(place, numbers.data());
    for (const int core : numbers) CPU_SET(core, &cores);
  }
}

}  // namespace

cpu_set_t process_cores() {
  const SetupScope scope;
  cpu_set_t cores{};
  add_cores_of(0, cores);
  for_each_thread("/proc/self/task", [&](pid_t thread) { add_cores_of(thread, cores); });
  std::string openmp(PATH_MAX, '\0');
  const bool has_openmp = find_module([&](const dl_phdr_info& module) {
    return std::strstr(module.dlpi_name, "libgomp") != nullptr &&
           std::string_view(module.dlpi_name).copy(openmp.data(), PATH_MAX - 1) != 0;
  });
  if (has_openmp) add_openmp_places(openmp, cores);
  return cores;
}

void bind_process(pid_t process, const cpu_set_t& cores) {
  const auto bind = [&](pid_t thread) { sched_setaffinity(thread, sizeof cores, &cores); };
  bind(process);
  for_each_thread(("/proc/" + std::to_string(process) + "/task").c_str(), bind);
}

}  // namespace fastgemm

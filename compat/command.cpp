// The `fastgemm` command.
#include <fastgemm/fastgemm.h>

#include <iostream>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view kUsage =
    "usage: fastgemm info        show the devices, the host BLAS, the settings and the kernels\n"
    "       fastgemm --version\n"
    "       fastgemm --help\n";

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  const std::string_view last = words.empty() ? "" : words.back();
  if (last == "--help" || last == "-h" || last == "help") {
    std::cout << kUsage;
  } else if (last == "--version") {
    std::cout << "fastgemm " << fastgemm_version() << "\n";
  } else if (words.size() == 1 && last == "info") {
    std::cout << fastgemm_info();
  } else {
    if (!words.empty()) {
      std::cerr << "fastgemm: unknown argument '" << words[words[0] == "info" ? 1 : 0] << "'\n";
    }
    std::cerr << kUsage;
    return 2;
  }
  return std::cout.flush() ? 0 : 1;
}

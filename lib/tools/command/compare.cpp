#include "tools/command/compare.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "diagnostics/compare/summary.h"
#include "tools/command/json.h"
#include "tools/command/launch.h"

namespace fastgemm::command {
namespace {

[[noreturn]] void fail(int code, const std::string& action) {
  throw std::system_error(code, std::generic_category(), "could not " + action);
}

// The file that all of the program's processes add to.
class TallyFile {
 public:
  TallyFile()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) /
              "fastgemm-compare-XXXXXX") {
    const int file = mkostemp(path_.data(), O_CLOEXEC);
    if (file == -1) fail(errno, "create " + path_);
    // Really allocated, so that a full disk cannot crash the program as it writes.
    errno = posix_fallocate(file, 0, sizeof(Tally));
    if (errno == 0) tally_ = Tally::map(file);
    const int error = errno;
    close(file);
    if (tally_ != nullptr) return;
    unlink(path_.c_str());
    fail(error, "make room in " + path_);
  }
  TallyFile(const TallyFile&) = delete;
  TallyFile& operator=(const TallyFile&) = delete;
  ~TallyFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }
  const Tally& tally() const { return *tally_; }

 private:
  std::string path_;
  const Tally* tally_ = nullptr;
};

void write_file(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << text).flush()) fail(errno, "write " + path);
}

}  // namespace

int run_with_tally(const Arguments& arguments) {
  const bool wants_json = !arguments.json_path.empty();
  if (wants_json) write_file(arguments.json_path, "", std::ios::app);  // fail before a long run
  Summary summary;
  int status = 0;
  {
    const TallyFile file;
    set_variable(kTallyFileVariable, file.path());
    status = run_child(arguments.program);
    summary = Summary(file.tally());
  }
  fmt::print(stderr, "{}", summary.table());
  if (wants_json) write_file(arguments.json_path, to_json(summary), std::ios::trunc);
  if (status != 0) return pass_on(status);
  return summary.within_bounds() ? 0 : 1;
}

}  // namespace fastgemm::command

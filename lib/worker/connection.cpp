#include "worker/connection.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <optional>
#include <utility>

#include "core/cores.h"
#include "core/error.h"
#include "core/fork.h"
#include "core/stopwatch.h"
#include "worker/process.h"
#include "worker/server.h"

namespace fastgemm::worker {
namespace {

[[noreturn]] void refuse(const char* what) {
  throw Error(FASTGEMM_NOT_SUPPORTED, std::string(what) + ": " + std::strerror(errno));
}

// Memory with no name. It is open only until the worker has it.
class SharedFile {
 public:
  explicit SharedFile(std::size_t bytes) {
    rlimit limit{};
    errno = EFBIG;  // past the limit, the kernel would send a signal that ends the program
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= bytes)
      file_ = static_cast<int>(syscall(SYS_memfd_create, "fastgemm", kCloseOnExec));
    if (file_ >= 0 && ftruncate(file_, static_cast<off_t>(bytes)) == 0) return;
    if (file_ >= 0) close(file_);
    refuse("could not make memory to share with a worker");
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() { close(file_); }

  int number() const { return file_; }

 private:
  static constexpr unsigned kCloseOnExec = 1;  // older C libraries do not declare it

  int file_ = -1;
};

// Where the scheduler has put this thread, or if the program binds its threads, the last core: that
// is the one which a BLAS with a thread fewer leaves free.
void bind_to_one_of(const cpu_set_t& cores) {
  cpu_set_t own{};
  int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof own, &own) != 0 || !CPU_EQUAL(&own, &cores)) {
    for (int each = 0; each < CPU_SETSIZE; ++each) core = CPU_ISSET(each, &cores) ? each : core;
  }
  CPU_ZERO(&own);
  CPU_SET(core, &own);
  sched_setaffinity(0, sizeof own, &own);
}

}  // namespace

void Connection::Unmap::operator()(Mailbox* mailbox) const { munmap(mailbox, bytes); }

Connection::Connection(const Orders& orders, std::size_t buffer_bytes, bool is_in_program)
    : mailbox_(nullptr, {kMailboxBytes + buffer_bytes}) {
  const ForkDelay forks;  // a child would inherit the file and the mapping
  const std::size_t bytes = mailbox_.get_deleter().bytes;
  std::optional<SharedFile> file;
  if (!is_in_program) file.emplace(bytes);
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
           file ? file->number() : -1, 0);
  if (memory == MAP_FAILED) refuse("could not map memory to share with a worker");
  madvise(memory, bytes, MADV_DONTFORK);
  mailbox_.reset(new (memory) Mailbox);
  Mailbox& box = *mailbox_;
  box.orders = orders;
  box.program_id = getpid();
  box.buffers_in_program = reinterpret_cast<std::uintptr_t>(buffers_of(box));
  box.buffer_bytes = buffer_bytes;
  box.program.hold();
  try {
    if (file) {
      cores_ = process_cores();
      bind_to_one_of(cores_);
      process_ = start_process(file->number());
    } else {
      thread_ = std::thread(serve, std::ref(box), true);
    }
  } catch (const std::exception&) {
    box.program.let_go();
    throw;
  }
}

void Connection::wait_until_ready(FunctionRef<bool> is_still_wanted) {
  constexpr double kLongestExecSeconds = 10;
  Mailbox& box = *mailbox_;
  const Stopwatch waited;
  const auto has_died = [&] {
    if (box.has_begun) return box.worker.is_gone();
    return process_ != 0 && (kill(process_, 0) != 0 || waited.seconds() > kLongestExecSeconds);
  };
  while (box.stage.value() == Mailbox::kStarting && is_still_wanted() && !has_died())
    box.stage.sleep_while(Mailbox::kStarting, 0.01);
  if (box.stage.value() == Mailbox::kRefused)
    throw Error(box.failure.status, box.failure.message.data());
  if (box.stage.value() == Mailbox::kStarting)
    throw Error(FASTGEMM_INTERNAL_ERROR, "the worker ended as it was starting");
  // Or the first call would take a page fault for each of these. A read maps the pages around it
  // too.
  for (std::size_t offset = 0; offset < box.buffer_bytes; offset += 4096)
    static_cast<void>(std::byte{static_cast<volatile std::byte*>(buffers_of(box))[offset]});
}

void Connection::end_start() {
  if (process_ == 0 || mailbox_->worker.is_gone()) return;
  bind_process(process_, cores_);
  sched_setaffinity(0, sizeof cores_, &cores_);
}

void Connection::dismiss() noexcept {
  if (std::exchange(is_dismissed_, true)) return;
  Mailbox& box = *mailbox_;
  // It may be stopped, or hang. While it lives, its ID is no other process's.
  if (process_ != 0 && !(box.has_begun && box.worker.is_gone())) kill(process_, SIGKILL);
  box.program.let_go();
  if (process_ != 0) {
    waitpid(process_, nullptr, 0);  // a container's first process adopts its own worker
    return;
  }
  box.sent.wake();
  thread_.join();
}

}  // namespace fastgemm::worker

#include "runtime/settings.h"

#include <doctest/doctest.h>

#include <map>

#include "runtime/runtime.h"
#include "runtime/stderr_capture.h"

namespace fastgemm::testing {
namespace {

using Variables = std::map<std::string, const char*>;

Settings parse(const Variables& variables, Cores cores = {32, 32}) {
  return parse_settings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name) : nullptr; },
      cores);
}

int choose_gpu(const Settings& settings) { return runtime().gpu_for_host_calls(settings); }

TEST_CASE("settings ignore letter case and spaces") {
  const Settings parsed = parse({{"FASTGEMM_DEVICE", " GPU "},
                                 {"FASTGEMM_DEVICE_MEMORY", "2 GiB"},
                                 {"FASTGEMM_PINNED_MEMORY", "64m"},
                                 {"FASTGEMM_THREADS", "5"},
                                 {"FASTGEMM_COMPARE", "1\n"}});
  CHECK(parsed.warnings.empty());
  CHECK(parsed.defaults.placement == Placement::gpu);
  CHECK(parsed.staging.device_bytes == std::size_t{2} << 30);
  CHECK(parsed.staging.pinned_bytes == std::size_t{64} << 20);
  CHECK(parsed.staging.threads == 5);
  CHECK(parsed.compare);
}

TEST_CASE("a bad value gets one message, and the default") {
  const std::pair<std::string, const char*> mistakes[] = {
      {"FASTGEMM_DEVICE", "tpu"},
      {"FASTGEMM_DEVICE_MEMORY", "-1"},
      {"FASTGEMM_DEVICE_MEMORY", "99999999999999G"},
      {"FASTGEMM_PINNED_MEMORY", "1"},
      {"FASTGEMM_THREADS", "0"},
      {"FASTGEMM_THREADS", "3x"},
      {"FASTGEMM_GPU", "-1"}};
  for (const auto& mistake : mistakes) {
    const Settings parsed = parse({mistake});
    REQUIRE(parsed.warnings.size() == 1);
    CHECK(parsed.warnings[0].starts_with("ignoring " + mistake.first + "=" + mistake.second));
    CHECK(parsed.defaults.placement == Placement::automatic);
    CHECK(parsed.staging.device_bytes == 0);
    CHECK(parsed.staging.pinned_bytes == std::size_t{256} << 20);
    CHECK(parsed.staging.threads == 16);
    CHECK(!parsed.gpu);
  }
}

TEST_CASE("ranks share out the GPUs and the cores") {  // the fake machine has four GPUs
  CHECK(choose_gpu(parse({})) == kCurrentDevice);
  CHECK(choose_gpu(parse({{"SLURM_LOCALID", "6"}})) == 2);
  CHECK(choose_gpu(parse({{"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "3"}})) == 3);
  CHECK(choose_gpu(parse({{"MPI_LOCALRANKID", "3"}, {"FASTGEMM_GPU", "1"}})) == 1);
  CHECK(capture_stderr([] {
          choose_gpu(parse({{"FASTGEMM_GPU", "4"}}));
        }) == "fastgemm: ignoring FASTGEMM_GPU=4; use a number from 0 to 3\n");

  const Variables one_of_eight{{"OMPI_COMM_WORLD_LOCAL_RANK", "0"},
                               {"OMPI_COMM_WORLD_LOCAL_SIZE", "8"}};
  CHECK(parse(one_of_eight).staging.threads == 4);
  CHECK(parse(one_of_eight, {2, 32}).staging.threads == 2);
}

TEST_CASE("Slurm's tasks share the cores that the job has on their node") {
  const auto cores = [](const Variables& variables) { return parse(variables).cpu.cores; };
  CHECK(cores({{"SLURM_LOCALID", "3"}, {"SLURM_STEP_TASKS_PER_NODE", "16"}}) == 2);
  CHECK(cores({{"SLURM_STEP_TASKS_PER_NODE", "8(x3),4"}, {"SLURM_NODEID", "2"}}) == 4);
  CHECK(cores({{"SLURM_STEP_TASKS_PER_NODE", "8(x3),4"}, {"SLURM_NODEID", "3"}}) == 8);
  CHECK(cores({{"SLURM_STEP_TASKS_PER_NODE", "8(x"}}) == 32);
  CHECK(cores({{"SLURM_LOCALID", "0"}, {"SLURM_NTASKS_PER_NODE", "32"}}) == 32);  // a batch script
  CHECK(cores({{"SLURM_CPUS_ON_NODE", "12"}, {"SLURM_STEP_TASKS_PER_NODE", "2"}}) == 6);
  CHECK(cores({{"SLURM_JOB_CPUS_PER_NODE", "6(x2)"}, {"SLURM_NODEID", "1"}}) == 6);
}

TEST_CASE("a limit on a BLAS's threads is a limit on ours") {
  CHECK(parse({{"OMP_NUM_THREADS", "1"}}).staging.threads == 1);
  CHECK(parse({{"OMP_NUM_THREADS", "4,2"}}).staging.threads == 4);
  CHECK(parse({{"OMP_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "6"}}).staging.threads == 6);
  CHECK(parse({{"OMP_NUM_THREADS", "1"}, {"FASTGEMM_THREADS", "9"}}).staging.threads == 9);
}

}  // namespace
}  // namespace fastgemm::testing

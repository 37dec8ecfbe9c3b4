// What a random program asks of CUDA, apart from its cuBLAS calls. A test program links either the
// simulation or the real thing.
#pragma once

#include <cstddef>
#include <vector>

namespace fastgemm::testing::machine {

using Stream = void*;
using Graph = void*;  // ready to launch
using Nodes = std::vector<void*>;

bool exists();
unsigned count_seeds();

// Whole numbers from -2 to 2, as FP32 or bfloat16, so that every library gets the exact result.
inline constexpr std::size_t kInputElements = std::size_t{40} << 20;
const void* inputs(bool is_bfloat16);
std::byte* workspaces();
inline constexpr std::size_t kWorkspaceBytes = std::size_t{256} << 20;

// There is room for the results of two runs.
inline constexpr std::size_t kResultElements = std::size_t{1} << 30;
float* cleared_results(int run);
bool results_agree();

Stream create_stream();
void wait_for(Stream stream);
void wait_for_all();
void make_follow(Stream later, Stream earlier);
// Tells of a call that cuBLAS got, since the stand-in queues nothing.
void was_passed_on(float* c, Stream stream);

void begin_capture(Stream stream);
Nodes leaves_of(Stream stream);
void set_leaves(Stream stream, const Nodes& leaves);
Graph end_capture(Stream stream, bool as_clone);
void launch(Graph graph, Stream stream);
void destroy(Graph graph);

void leave_free(std::size_t bytes);
void leave_all_free();

// The most that fastgemm has held, as far as can be seen, and what it holds now.
void start_counting_memory();
std::size_t peak_hidden_bytes();
std::size_t hidden_bytes();

}  // namespace fastgemm::testing::machine

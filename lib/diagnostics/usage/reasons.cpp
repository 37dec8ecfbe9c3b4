#include "diagnostics/usage/reasons.h"

#include <algorithm>
#include <array>

namespace fastgemm {
namespace {

struct Explanation {
  std::string_view part_of_reason;
  std::string_view text;
};

// The first that matches counts.
constexpr auto kExplanations = std::to_array<Explanation>({
    {kInCudnn,
     "cuDNN, which runs convolutions and fused attention with kernels of its own, and not as "
     "matrix "
     "products. No setting changes that: only a network's linear layers can gain."},
    {kInLapack,
     "LAPACK routines, such as the solvers and factorisations of numpy.linalg, which fastgemm does "
     "not take. Only the products that they hand to BLAS can gain, and OpenBLAS and oneMKL keep "
     "most of theirs inside. With netlib's LAPACK, those products reach fastgemm."},
    {kInCusolver,
     "cuSOLVER's routines, which fastgemm does not take. The products that they hand to cuBLAS can "
     "gain, and have rows of their own."},
    {kOtherRoutine,
     "routines that fastgemm does not take, such as products with one "
     "vector. Many vectors in one matrix make a product that it does take."},
    {"no clear gain",
     "products too small or too skinny to gain much over cuBLAS. Larger batches or layers would "
     "gain, and --cublas always serves these too."},
    {"too small",
     "products so small that the CPU ends them before they could reach the GPU. They gain from "
     "about 1000 x 1000 x 1000, so join small ones if you can."},
    {"it is faster",
     "products that take the CPU less time than copying their matrices to the GPU and back. Keep "
     "the matrices on the GPU, or make the products larger."},
    {"could be started", "calls for which no GPU could be used. `fastgemm info` says why."},
    {"cannot use the GPU", "calls for which no GPU could be used. `fastgemm info` says why."},
    {"start",
     "calls that came before the GPU had started, which takes about 0.4 s, and again after each "
     "second of rest. --warm starts it with the program, and keeps it."},
    {"was busy", "calls that came while the GPU was too busy with other work to answer."},
    {"FASTGEMM_",
     "calls that the setting named above keeps from fastgemm. Leave that setting out."},
    {"set to cpu", "calls that --device cpu, or FASTGEMM_DEVICE, keeps there. Leave that out."},
    {"tiny workspace",
     "calls with under 1 MiB of workspace, which programs choose so that results do not depend on "
     "the batch. If yours need not, raise CUBLAS_WORKSPACE_CONFIG or the program's own setting."},
    {"in a graph",
     "calls in CUDA graphs, where a program that looks cuBLAS up gets no scratch memory. In JAX, "
     "XLA_FLAGS=--xla_gpu_enable_command_buffer= turns its graphs off."},
    {"other types",
     "products in a type that fastgemm lacks, such as FP8 or integers, or in cuBLAS's pedantic or "
     "emulated math."},
    {"no memory", "calls that found the GPU full. Leave some memory free, or raise --workspace."},
    {"failed", "calls during which the GPU failed. `fastgemm info` may say why."},
    {"nothing to multiply", "calls with an empty matrix, or with alpha = 0."},
    {"",
     "calls that ask for something that fastgemm lacks, as named above, so the program's own "
     "library kept them. They are served once the program stops asking for it."},
});

}  // namespace

std::string_view explain(std::string_view side, std::string_view reason, std::string_view type) {
  if (side == "cuBLAS" && reason == "no clear gain") {
    if (type == "tf32") {
      return "TF32 products. The program allows TF32, so cuBLAS already runs them on tensor cores, "
             "near the GPU's limit. fastgemm gains where a program asks for true FP32, as with "
             "allow_tf32 = False in PyTorch or precision=\"highest\" in JAX, which is more "
             "accurate than TF32 but not faster.";
    }
    if (type == "f16" || type == "bf16") {
      return "16-bit products, which cuBLAS already runs near the GPU's limit. fastgemm gains on "
             "those only where a leading dimension is not a multiple of 8.";
    }
  }
  return std::ranges::find_if(kExplanations,
                              [&](const Explanation& each) {
                                return reason.find(each.part_of_reason) != std::string_view::npos;
                              })
      ->text;
}

}  // namespace fastgemm

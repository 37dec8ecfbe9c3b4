#include "schemes/residues/choice.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::residues {

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  const Variant variant = variant_of(plan);
  run_passes(problem, {variant.uses_wgmma, variant.most_marked_percent / 100.0F}, cut_of(plan),
             workspace, queue);
}

}  // namespace fastgemm::schemes::residues

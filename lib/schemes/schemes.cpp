#include "schemes/schemes.h"

namespace fastgemm {

void propose_all(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
                 const Proposals& plans) {
#define SCHEME(name)                                            \
  schemes::name::scheme->propose(problem, gpu, request, plans); \
  if (schemes::name::scheme->claims(problem)) return;
#include "schemes/list.inc"
#undef SCHEME
}

void propose_inner(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
                   const Proposals& plans) {
#define SCHEME(name)                           \
  if (!schemes::name::scheme->claims(problem)) \
    schemes::name::scheme->propose(problem, gpu, request, plans);
#include "schemes/list.inc"
#undef SCHEME
}

}  // namespace fastgemm

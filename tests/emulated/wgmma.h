// wgmma. A group takes the lanes' sums and reads its operands when it is committed, leaving garbage
// in the sums. It gives them back when it is waited for, after all other warps have run as far as
// they can. Operands that changed meanwhile count as garbage.
#pragma once

#include "emulated/fibers.h"
#include "emulated/fragments.h"

namespace fastgemm::emulation {

void issue_wgmma(const Wgmma& instruction);
void commit_wgmma();
void wait_for_wgmma(int pending);

}  // namespace fastgemm::emulation

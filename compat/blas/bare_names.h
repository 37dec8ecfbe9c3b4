// oneMKL also exports its routines with no underscore, as `sgemm`. A program may just as well have
// a function of its own by such a name, with any arguments, and a preloaded library displaces it.
//
// So each bare name is a stub that keeps every argument register, asks whose function the caller
// meant, and jumps there.
#pragma once

#include "blas/symbol.h"

namespace fastgemm {

// The function that the caller would have reached, if that is no BLAS's; otherwise `ours`.
void* target_of_bare_name(const Symbol& symbol, const void* return_address, void* ours);

}  // namespace fastgemm

#ifdef __x86_64__
// `choose` is a function with C linkage from the return address to the target.
#define FASTGEMM_BARE_NAME(name, choose)                                                    \
  asm(".pushsection .text\n"                                                                \
      ".globl " #name                                                                       \
      "\n"                                                                                  \
      ".type " #name ", @function\n" #name                                                  \
      ":\n"                                                                                 \
      ".cfi_startproc\n"                                                                    \
      "endbr64\n"                                                                           \
      "sub $184, %rsp\n"                                                                    \
      ".cfi_adjust_cfa_offset 184\n"                                                        \
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n movaps %xmm\\i, 16 * \\i(%rsp)\n.endr\n"            \
      ".set .Lat, 128\n"                                                                    \
      ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov %\\r, .Lat(%rsp)\n .set .Lat, .Lat + " \
      "8\n.endr\n"                                                                          \
      "mov 184(%rsp), %rdi\n"                                                               \
      "call " #choose                                                                       \
      "\n"                                                                                  \
      "mov %rax, %r11\n"                                                                    \
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n movaps 16 * \\i(%rsp), %xmm\\i\n.endr\n"            \
      ".set .Lat, 128\n"                                                                    \
      ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov .Lat(%rsp), %\\r\n .set .Lat, .Lat + " \
      "8\n.endr\n"                                                                          \
      "add $184, %rsp\n"                                                                    \
      ".cfi_adjust_cfa_offset -184\n"                                                       \
      "jmp *%r11\n"                                                                         \
      ".cfi_endproc\n"                                                                      \
      ".popsection");
#else
#define FASTGEMM_BARE_NAME(name, choose)  // oneMKL is for x86-64 alone
#endif

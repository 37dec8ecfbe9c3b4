// An exported function that keeps every argument register, asks where to go, and jumps there. The
// target sees the caller's own arguments and return address, whatever its signature.
#pragma once

#ifdef __x86_64__
// `choose` has C linkage. From the return address and the first two arguments, it gives the target.
#define FASTGEMM_FORWARDER(name, choose)                                                    \
  asm(".pushsection .text\n"                                                                \
      ".globl " #name                                                                       \
      "\n"                                                                                  \
      ".type " #name ", @function\n" #name                                                  \
      ":\n"                                                                                 \
      ".cfi_startproc\n"                                                                    \
      "endbr64\n"                                                                           \
      "sub $184, %rsp\n"                                                                    \
      ".cfi_adjust_cfa_offset 184\n"                                                        \
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\i, 16 * \\i(%rsp)\n.endr\n"            \
      ".set .Lat, 128\n"                                                                    \
      ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov %\\r, .Lat(%rsp)\n .set .Lat, .Lat + " \
      "8\n.endr\n"                                                                          \
      "mov %rsi, %rdx\n"                                                                    \
      "mov %rdi, %rsi\n"                                                                    \
      "mov 184(%rsp), %rdi\n"                                                               \
      "call " #choose                                                                       \
      "\n"                                                                                  \
      "mov %rax, %r11\n"                                                                    \
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\i(%rsp), %xmm\\i\n.endr\n"            \
      ".set .Lat, 128\n"                                                                    \
      ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov .Lat(%rsp), %\\r\n .set .Lat, .Lat + " \
      "8\n.endr\n"                                                                          \
      "add $184, %rsp\n"                                                                    \
      ".cfi_adjust_cfa_offset -184\n"                                                       \
      "jmp *%r11\n"                                                                         \
      ".cfi_endproc\n"                                                                      \
      ".popsection");
#else
#define FASTGEMM_FORWARDER(name, choose)  // then the name is not exported
#endif

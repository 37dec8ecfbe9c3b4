// The compiled part of the fmt library, so that no other file compiles it again and nothing needs
// libfmt.so at run time. Debian ships neither a static library nor fmt's own source file.
#define FMT_HEADER_ONLY
#define FMT_API __attribute__((used))  // emits each function that <fmt/core.h> only declares

#include <fmt/format.h>

// What a summary says of calls that fastgemm did not serve.
#pragma once

#include <string_view>

namespace fastgemm {

inline constexpr const char* kServed = "served";

// For routines that fastgemm only counts.
inline constexpr const char* kOtherRoutine = "not a routine of fastgemm's";
inline constexpr const char* kInLapack = "a routine of LAPACK";
inline constexpr const char* kInCusolver = "a factorisation or a solver";
inline constexpr const char* kInCudnn = "a convolution, or another fused layer";

// In plain words: why such calls were passed on, and what the user could change.
std::string_view explain(std::string_view side, std::string_view reason, std::string_view type);

}  // namespace fastgemm

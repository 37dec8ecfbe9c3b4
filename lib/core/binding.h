// What the loader would have bound a name to without fastgemm. Nothing here allocates or throws.
#pragma once

#include "core/image.h"

namespace fastgemm {

// For dlsym: what follows fastgemm in the global scope. That is all of it if Python has loaded us.
void* global_scope();

// The loader searches the global scope as it was when `caller` was loaded, and then the library
// that the program had asked for, with all that it needs. Null if neither has the name.
void* bound_address(const Image& caller, const char* name);

// Whether the slot holds `function`, or will once it is first used.
bool is_bound_to(const Image& module, const Slot& slot, void* function);

// The loader keeps a library of the global scope while a later one uses it, even if that is not
// linked to it. This does so for good.
void keep_loaded_for(const Image& caller, const Image& definer);

// Keeps the library that holds `address` loaded for good, and returns its handle.
void* keep_loaded(const void* address);

}  // namespace fastgemm

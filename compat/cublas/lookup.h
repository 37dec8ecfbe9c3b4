// JAX, TensorFlow and Julia open cuBLAS themselves and look its names up, which passes a preloaded
// library by. So this library stands in for dlsym too.
//
// It changes one kind of answer: a function that fastgemm takes, found in cuBLAS through a handle.
// Every other lookup is a jump to the next dlsym, which thus still sees who is asking.
#pragma once

namespace fastgemm::cublas {

// The C library's own, past fastgemm's and anyone else's.
void* plain_dlsym(void* handle, const char* name);

}  // namespace fastgemm::cublas

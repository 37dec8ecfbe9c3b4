cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(fastgemm 999 QUIET)
if(fastgemm_FOUND)
  message(FATAL_ERROR "fastgemm ${fastgemm_VERSION} was taken for version 999")
endif()
find_package(fastgemm 0.1 REQUIRED)

add_executable(cblas_routines cblas_routines.c)
add_executable(typed_calls typed_calls.cpp)
target_link_libraries(cblas_routines PRIVATE fastgemm::fastgemm)
target_link_libraries(typed_calls PRIVATE fastgemm::fastgemm)

// Starts a program with the library preloaded. No shell is involved.
#pragma once

#include "tools/command/arguments.h"

namespace fastgemm::command {

void set_variable(const std::string& name, const std::string& value);

// Sets the flags' variables, and puts the library into LD_PRELOAD.
void prepare_environment(const Arguments& arguments);

// Becomes the program. If that fails it says why, and returns the status that a shell would.
int become(char** program);

// Runs the program as a child, passes signals on to it, and returns its status from waitpid.
int run_child(char** program);

// Ends this process by the signal that ended the child, if one did; or else returns its status.
int pass_on(int wait_status);

}  // namespace fastgemm::command

#pragma once

#include "core/error_bound.h"

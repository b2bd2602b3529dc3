#pragma once

#include "binary/llvm_support.h"

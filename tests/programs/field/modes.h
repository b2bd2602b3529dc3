#pragma once

// Each program here has one bug in each function, and runs the one that its first argument names.

#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "../separate.h"

inline volatile long sink = 0;
inline const char* second_argument = nullptr;

#define MODE(function) std::pair<std::string_view, void (*)()>(#function, function)

inline int run_mode(int argc, char** argv, std::initializer_list<std::pair<std::string_view, void (*)()>> modes) {
  second_argument = argc > 2 ? argv[2] : nullptr;
  for (const auto& [name, function] : modes) {
    if (argc > 1 && name == argv[1]) function();
  }
  return 2;
}

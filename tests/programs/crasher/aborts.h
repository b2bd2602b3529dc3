#pragma once

// Ways to SIGABRT.

#include <array>
#include <cassert>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "common.h"

struct Refusal : std::exception {
  const char* what() const noexcept override { return "not today"; }
};

SEPARATE void smashed_canary() {
  std::array<char, 16> buffer;
  std::memset(hide(buffer.data()), 'A', 48 + zero);
  sink = 1;
}

SEPARATE void failed_assertion() {
  assert(zero == 42);
}

SEPARATE void double_free() {
  void* block = hide(std::malloc(32));
  void* again = hide(block);
  std::free(block);
  std::free(again);
  sink = 1;
}

SEPARATE void uncaught_error() {
  throw std::runtime_error("disk on fire");
}

SEPARATE void uncaught_custom() {
  throw Refusal();
}

SEPARATE void uncaught_number() {
  throw 7;
}

SEPARATE void plain_abort() {
  std::abort();
}

SEPARATE void abort_while_handling() {
  try {
    uncaught_error();
  } catch (const std::runtime_error&) {
    std::terminate();
  }
}

#pragma once

// What the modes share.

#include "../separate.h"

namespace {

const char* mode;
unsigned long seed = 1;
volatile long sink = 0;
volatile long zero = 0;

}  // namespace

struct Node {
  long key;
  Node* next;
  long weight;
};

using Callback = void (*)();

SEPARATE long helper(long value) {
  return value + sink;
}

constexpr auto junk = static_cast<unsigned long>(0xdeadbeefdeadbeef);

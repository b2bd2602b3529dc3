#pragma once

// Reads and writes through bad pointers.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "common.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

inline __attribute__((always_inline)) long weight_of(const Node* node) {
  return node->weight;
}

SEPARATE void null_read() {
  sink = weight_of(hide<Node*>(nullptr));
}

SEPARATE void null_write() {
  hide<Node*>(nullptr)->next = nullptr;
}

SEPARATE void null_memcpy() {
  std::memcpy(hide<char*>(nullptr), mode, 64 + zero);
  sink = 1;
}

SEPARATE void wild_store() {
  *reinterpret_cast<volatile long*>(hide(junk)) = 1;
}

SEPARATE void read_only_store() {
  *const_cast<volatile char*>(hide("constant")) = 1;
}

SEPARATE void write_past_a_mapping() {
  auto* page = static_cast<char*>(mmap(nullptr, 2 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(page + (1 << 12), 1 << 12);
  hide(page)[1 << 12] = 1;
}

SEPARATE void shrunken_file() {
  const int file = memfd_create("table", 0);
  sink = ftruncate(file, 1 << 14);
  const auto* table = static_cast<volatile char*>(mmap(nullptr, 1 << 14, PROT_READ, MAP_SHARED, file, 0));
  sink = ftruncate(file, 0);
  sink = table[0x2028] == 0 ? 1 : 2;
}

SEPARATE void huge_heap() {
  constexpr auto size = static_cast<std::size_t>(4ULL << 30);
  std::memset(hide(std::malloc(size)), 1, size);
  null_write();
}

#ifdef __x86_64__
SEPARATE void misaligned_store() {
  _mm_store_ps(reinterpret_cast<float*>(hide(static_cast<char*>(std::malloc(64))) + 1), _mm_setzero_ps());
  sink = 1;
}

SEPARATE void wild_stack_pointer() {
  asm volatile("mov $0x123456789000, %%rsp; push %%rax" ::: "memory");
}
#endif

#ifdef __aarch64__
/// The CPU ignores a pointer's top byte, and allocators keep a tag there.
Node* with_tag(Node* node) {
  return reinterpret_cast<Node*>(hide(reinterpret_cast<unsigned long>(node) | 0xb4UL << 56));
}

SEPARATE void tagged_null_read() {
  sink = with_tag(nullptr)->weight;
}

SEPARATE void tagged_freed_list_walk() {
  auto* node = hide(new Node{1, nullptr, 4});
  Node* stale = with_tag(node);
  delete node;
  sink = reinterpret_cast<Node*>(stale->key)->weight;
}

SEPARATE void misaligned_store() {
  __atomic_store_n(reinterpret_cast<long*>(hide(static_cast<char*>(std::malloc(64))) + 15), 1, __ATOMIC_SEQ_CST);
  sink = 1;
}
#endif

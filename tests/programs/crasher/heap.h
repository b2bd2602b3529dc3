#pragma once

// Pointers into the heap that are stale, flipped or random.

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

#include "common.h"

struct Shape {
  long sides = 4;
  virtual ~Shape() = default;
  virtual long area() = 0;
};

struct Square : Shape {
  long area() override { return sides; }
};

SEPARATE void freed_virtual_call() {
  Shape* shape = hide<Shape*>(new Square);
  Shape* stale = hide(shape);
  delete shape;
  sink = stale->area();
}

SEPARATE void second_freed_virtual_call() {
  Shape* first = hide<Shape*>(new Square);
  Shape* second = hide<Shape*>(new Square);
  Shape* stale = hide(second);
  delete first;
  delete second;
  sink = stale->area();
}

SEPARATE void freed_list_walk() {
  auto* node = hide(new Node{1, new Node{2, nullptr, 3}, 4});
  Node* stale = hide(node);
  delete node;
  sink = stale->next->weight;
}

SEPARATE void flipped_pointer() {
  auto* node = new Node{1, nullptr, 2};
  sink = reinterpret_cast<Node*>(hide(reinterpret_cast<unsigned long>(node) ^ (1UL << 5 * sizeof(long))))->weight;
}

/// A heap with live and freed blocks of many sizes.
Node* random_block(std::mt19937_64& random) {
  std::vector<void*> blocks(2000);
  for (void*& block : blocks) block = std::calloc(1, sizeof(Node) + random() % 400);
  for (std::size_t i = 0; i < blocks.size(); i += 3) std::free(blocks[i]);
  return static_cast<Node*>(blocks[random() % 600 * 3 + 1]);
}

SEPARATE void random_flip() {
  std::mt19937_64 random(seed);
  const auto node = reinterpret_cast<unsigned long>(random_block(random));
  for (;;) sink = reinterpret_cast<Node*>(hide(node ^ (1UL << random() % 64)))->weight;
}

SEPARATE void random_wild_pointer() {
  std::mt19937_64 random(seed);
  const auto node = reinterpret_cast<unsigned long>(random_block(random));
  const auto heap_end = reinterpret_cast<unsigned long>(sbrk(0));
  auto* mapping = static_cast<char*>(mmap(nullptr, 3 << 12, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(mapping + (2 << 12), 1 << 12);
  const auto mapping_end = reinterpret_cast<unsigned long>(mapping + (2 << 12));
  for (;;) {
    const std::array<std::uint64_t, 7> pointers = {random(),
                                                   random() >> 17,
                                                   random() >> 32,
                                                   node ^ (random() >> 32),
                                                   node + (random() >> 36 << 4),
                                                   heap_end + random() % 64 * 16,
                                                   mapping_end + random() % 256};
    sink = reinterpret_cast<Node*>(hide<unsigned long>(pointers.at(seed % pointers.size())))->key;
  }
}

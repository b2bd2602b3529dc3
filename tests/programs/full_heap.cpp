// full_heap MEBIBYTES null|freed: fills the heap with linked records, and then crashes.

#include <array>
#include <cstdlib>
#include <random>
#include <string_view>

#include "separate.h"

struct Record {
  Record* next;
  std::array<std::uint64_t, 126> values;
};

SEPARATE Record* fill(std::size_t count) {
  std::mt19937_64 random(count);
  Record* first = nullptr;
  for (std::size_t i = 0; i < count; ++i) {
    first = new Record{first, {}};
    for (std::size_t at = 0; at < first->values.size(); at += 3) first->values[at] = random() >> 32;
  }
  return first;
}

SEPARATE std::uint64_t sum(const Record* record) {
  std::uint64_t total = 0;
  for (;; record = hide(record->next)) total += hide(record->values[0]);
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::size_t records = std::strtoul(arguments[1], nullptr, 10) * 1024;
  Record* first = fill(records);
  if (std::string_view(arguments[2]) == "freed") {
    Record* middle = first;
    for (std::size_t i = 0; i < records / 2; ++i) middle = middle->next;
    delete hide(middle);
  }
  return static_cast<int>(sum(first));
}

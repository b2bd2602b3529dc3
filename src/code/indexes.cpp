#include "code/indexes.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace inquest {
namespace {

using Kind = Definition::Kind;

constexpr std::size_t max_questions = 24;

std::uint64_t magnitude(std::uint64_t value) {
  return std::min(value, -value);
}

class IndexReader {
 public:
  explicit IndexReader(ValueFlow& flow) : flow_(flow) {}

  bool is_index(ProcessImage& image, Location location, std::size_t point) {
    // A loop adds nothing to what its other definitions say.
    if (!asked_.emplace(location, point).second) return true;
    const std::vector<Definition>& reaching = flow_.definitions(location, point);
    return asked_.size() < max_questions &&
           std::ranges::all_of(
               reaching,
               [&](const Definition& one) {
                 if (one.kind == Kind::constant) return image.mapping_at(one.offset) == nullptr;
                 if (one.kind == Kind::product || (one.size != 0 && one.size < image.architecture().pointer_size))
                   return true;
                 if (one.kind == Kind::sum && (one.from == one.other || one.memory.kind == Operand::Kind::memory))
                   return one.from == one.other;
                 const bool has_inputs = one.kind == Kind::copy || one.kind == Kind::adjusted || one.kind == Kind::sum;
                 return has_inputs && is_index(image, one.from, one.at) &&
                        (one.kind != Kind::sum || one.scale != 1 || is_index(image, one.other, one.at));
               });
  }

  std::uint64_t factor(Location location, std::size_t point) {
    if (++questions_ > max_questions) return 1;
    if (!asked_.emplace(location, point).second) return 0;
    std::uint64_t common = 0;
    for (const Definition& one : flow_.definitions(location, point))
      common = std::gcd(std::gcd(common, magnitude(one.offset)), factor_of_inputs(one));
    asked_.erase({location, point});
    return common;
  }

 private:
  std::uint64_t factor_of_inputs(const Definition& one) {
    const std::uint64_t scale = magnitude(one.scale);
    switch (one.kind) {
      case Kind::constant:
        return 0;
      case Kind::copy:
        return factor(one.from, one.at);
      case Kind::product:
        return scale * (one.from.reg != no_register ? factor(one.from, one.at) : 1);
      case Kind::sum:
        if (one.memory.kind == Operand::Kind::memory) return 1;
        if (one.from == one.other) return magnitude(one.scale + 1) * factor(one.from, one.at);
        return std::gcd(factor(one.from, one.at), scale * factor(one.other, one.at));
      default:
        return 1;
    }
  }

  ValueFlow& flow_;
  std::set<std::pair<Location, std::size_t>> asked_;
  std::size_t questions_ = 0;
};

}  // namespace

bool is_index(ProcessImage& image, ValueFlow& flow, Location location, std::size_t point) {
  return IndexReader(flow).is_index(image, location, point);
}

IndexForm form_of_index(ValueFlow& flow, Location location, std::size_t point) {
  // Code may add the offset of an array in its struct to the index, rather than to the pointer.
  std::uint64_t constant = 0;
  for (std::size_t copies = 0; copies < max_questions; ++copies) {
    const std::vector<Definition>& reaching = flow.definitions(location, point);
    if (reaching.size() != 1 || reaching[0].kind != Kind::copy || location.reg == no_register) break;
    constant += reaching[0].offset;
    location = reaching[0].from;
    point = reaching[0].at;
  }
  return {constant, IndexReader(flow).factor(location, point)};
}

bool is_loop_step(ValueFlow& flow, const Definition& definition, Location location) {
  return definition.kind == Kind::copy && definition.offset != 0 && definition.from == location &&
         std::ranges::count(flow.definitions(location, definition.at), definition.at, &Definition::at) > 0;
}

}  // namespace inquest

#include "diagnose/origin/offset_words.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;

std::string word_at(std::uint64_t offset, const std::string& base) {
  return fmt::format("the word at {:+#x} of {}", static_cast<std::int64_t>(offset), base);
}

std::string in_global(const SourceView& source, ValueFlow& flow, std::size_t point, Address address) {
  if (const auto global = source.global_at(address, flow, point)) return word_at(global->second, global->first.name);
  const Module* module = source.image.module_at(address);
  return module != nullptr ? word_at(address - module->start, source.image.module_name(*module))
                           : "a word at a fixed address";
}

std::string describe(const SourceView& source, ValueFlow& flow, const Operand& memory, std::size_t point,
                     int loads_left) {
  constexpr int max_copies = 16;
  if (memory.segment != no_register) return word_at(memory.value, "the thread's own storage");
  const auto with_index = [&](const std::string& text) {
    return memory.index != no_register ? text + ", plus an index" : text;
  };
  if (memory.base == no_register) return with_index(in_global(source, flow, point, memory.value));
  Location location{memory.base};
  std::uint64_t offset = memory.value;
  for (int copies = 0; copies < max_copies; ++copies) {
    std::vector<Definition> reaching = flow.definitions(location, point);
    if (std::ranges::count(flow.addresses_taken(), location.slot) == 0)
      std::erase_if(reaching, [](const Definition& one) { return one.kind == Kind::written_indirectly; });
    if (reaching.size() != 1) break;
    const Definition& one = reaching[0];
    offset += one.offset;
    if (one.kind == Kind::constant) return with_index(in_global(source, flow, point, offset));
    std::string base;
    if (one.kind == Kind::entry) base = argument_in_words(source.image.architecture(), location);
    if (one.kind == Kind::slot_address) return with_index(word_at(offset, "the frame"));
    if (one.kind == Kind::load && loads_left > 0) base = describe(source, flow, one.memory, one.at, loads_left - 1);
    if (const std::string callee = one.kind == Kind::returned ? source.called_at(flow, one.at).name : "";
        !callee.empty())
      base = "the result of " + callee;
    if (!base.empty()) return with_index(word_at(offset, base));
    if (one.kind != Kind::copy) break;
    location = one.from;
    point = one.at;
  }
  return with_index(
      word_at(memory.value, fmt::format("the pointer in {}", source.image.architecture().register_name(memory.base))));
}

}  // namespace

std::string argument_in_words(const Architecture& architecture, Location location) {
  constexpr std::array<std::string_view, 8> ordinals = {"first", "second", "third",   "fourth",
                                                        "fifth", "sixth",  "seventh", "eighth"};
  if (location.reg == no_register) return "an argument on the stack";
  for (std::size_t i = 0; i < ordinals.size(); ++i) {
    if (architecture.arguments.at(i) == location.reg) return fmt::format("the {} argument", ordinals.at(i));
  }
  return fmt::format("the caller's {}", architecture.register_name(location.reg));
}

std::string load_in_words(const SourceView& source, ValueFlow& flow, const Operand& memory, std::size_t point) {
  constexpr int max_loads = 2;
  return describe(source, flow, memory, point, max_loads);
}

}  // namespace inquest

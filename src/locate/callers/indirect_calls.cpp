#include "locate/callers/indirect_calls.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

constexpr std::size_t max_listed = 20, max_tables = 8, max_decoded_sites = 400, max_named_sites = 50'000;
/// In more code than this, only the routine's own file is searched.
constexpr std::size_t max_code_size = 64 << 20;

std::vector<Instruction> decode_range(CodeImage& image, Range range) {
  std::vector<Instruction> instructions;
  for (const Address at : image.instruction_set.instruction_starts(image, range)) {
    if (auto instruction = image.architecture.decode(image.code_at(at), at)) instructions.push_back(*instruction);
  }
  return instructions;
}

/// A call through the GOT is not one, and neither is the jump of a switch, which computes its target.
bool is_through_pointer(const Instruction& instruction) {
  const bool leaves = instruction.operation == Operation::call || instruction.operation == Operation::jump;
  return leaves && !instruction.direct_target() && !instruction.operands[0].is_relative;
}

/// The memory that an operand of the last instruction was read from. Removes the instructions after that read.
std::optional<Operand> loaded_from(Operand operand, std::span<const Instruction>& code) {
  while (operand.kind == Operand::Kind::reg && code.size() > 1) {
    code = code.first(code.size() - 1);
    if (!code.back().writes(operand.base)) continue;
    if (code.back().operation != Operation::move) return std::nullopt;
    operand = code.back().operands[1];
  }
  return operand.kind == Operand::Kind::memory ? std::optional(operand) : std::nullopt;
}

/// Whether the last instruction calls a pointer at `offset` from another; for a vtable, from an object's first word.
bool calls_slot(std::span<const Instruction> code, std::uint64_t offset, bool is_virtual, Register sp) {
  if (code.empty() || !is_through_pointer(code.back())) return false;
  auto slot = loaded_from(code.back().operands[0], code);
  if (!slot || slot->index != no_register || slot->base == no_register || slot->base == sp) return false;
  // Without optimisation, the offset is added by an instruction of its own.
  if (const Instruction* before = code.size() > 1 ? &code[code.size() - 2] : nullptr;
      before != nullptr && before->operation == Operation::add && before->writes(slot->base)) {
    for (const Operand& operand : before->operands)
      slot->value += operand.kind == Operand::Kind::immediate ? operand.value : 0;
    code = code.first(code.size() - 1);
  }
  if (slot->value != offset) return false;
  const auto object = loaded_from({.kind = Operand::Kind::reg, .base = slot->base}, code);
  return !is_virtual || (object && object->index == no_register && !object->is_relative && object->value == 0);
}

bool mentions(std::string_view routine, std::string_view type) {
  for (std::size_t at = 0; !type.empty() && (at = routine.find(type, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + type.size();
    if ((at == 0 || !is_word_char(routine[at - 1])) && (end == routine.size() || !is_word_char(routine[end])))
      return true;
  }
  return false;
}

/// Whether the table is an array of records that each hold one routine, such as a name and a handler. Such a routine is
/// reached by a search of the table, and not at a fixed offset.
bool is_array_of_records(CodeImage& image, const PointerTable& table) {
  constexpr std::size_t max_words = 64;
  const unsigned word = image.architecture.pointer_size;
  std::vector<Address> routines;
  for (Address at = table.start; at < std::min(table.end, table.start + max_words * word); at += word) {
    if (!image.code_at(image.pointer_at(at).value_or(0)).empty()) routines.push_back(at);
  }
  if (routines.size() < 3 || routines[1] - routines[0] == word) return table.size() > max_words * word;
  return std::ranges::all_of(routines,
                             [&](Address at) { return (at - routines[0]) % (routines[1] - routines[0]) == 0; });
}

class IndirectCallSearch {
 public:
  IndirectCallSearch(CodeImage& image, SearchedFiles& files) : image_(image), files_(files) {}

  IndirectCalls run(const AddressUses& uses) {
    std::set<std::uint64_t> virtual_offsets;
    std::vector<std::string> classes;
    for (const Address slot : uses.slots | std::views::take(max_tables)) {
      const std::optional<PointerTable> table = image_.table_at(slot);
      if (table && table->address_point) {
        virtual_offsets.insert(slot - *table->address_point);
        std::ranges::move(image_.classes_of(*table), std::back_inserter(classes));
      } else if (table) {
        const bool has_records = is_array_of_records(image_, *table);
        const bool is_structure = !has_records && table->size() > image_.architecture.pointer_size;
        if (!add_readers_of(*table, slot, has_records) && is_structure)
          add_calls_at(slot - table->start, false, {}, table->name);
      }
    }
    if (!virtual_offsets.empty()) {
      for (const Address instruction : uses.instructions) add_guessed_call(instruction);
    }
    for (const std::uint64_t offset : virtual_offsets) add_calls_at(offset, true, classes, "a vtable");
    return std::move(found_);
  }

 private:
  void add(IndirectCall call) {
    if (!seen_.emplace(call.image, call.routine.start).second) return;
    if (found_.listed.size() < max_listed) {
      found_.listed.push_back(std::move(call));
    } else {
      ++found_.left_out;
    }
  }

  /// The routine that holds an instruction, and its code from there on.
  std::pair<Routine, std::vector<Instruction>> code_from(Address instruction) {
    constexpr std::size_t max_distance = 4096;
    const auto routine = image_.routine_at(instruction);
    if (!routine) return {};
    return {*routine, decode_range(image_, {instruction, std::min(routine->end, instruction + max_distance)})};
  }

  /// A compiler that guesses the class compares the vtable's entry with the routine, and inlines it.
  void add_guessed_call(Address instruction) {
    const auto [routine, code] = code_from(instruction);
    const auto call = std::ranges::find_if(code, is_through_pointer);
    if (call != code.end())
      add({&image_, routine, instruction, call->operation == Operation::jump, "vtable",
           "it tests a vtable's entry against this routine"});
  }

  /// Adds the routines that take the table's address and then call one of its entries. True if one of them indexes it.
  bool add_readers_of(const PointerTable& table, Address slot, bool has_records) {
    bool is_indexed = false;
    const std::vector<Address> sites = image_.instruction_set.possible_uses_of(image_, table);
    for (const Address site : sites | std::views::take(max_decoded_sites)) {
      const auto instruction = image_.instruction_set.referring_instruction(image_, site);
      if (!instruction) continue;
      const auto [routine, code] = code_from(*instruction);
      for (std::size_t i = 0; i < code.size(); ++i) {
        if (code[i].operation != Operation::call && code[i].operation != Operation::jump) continue;
        std::span<const Instruction> before = std::span(code).first(i + 1);
        const auto entry = loaded_from(code[i].operands[0], before);
        if (!entry || entry->base == image_.architecture.sp) continue;
        const bool has_index = entry->index != no_register;
        const std::uint64_t offset = slot - table.start;
        const bool may_be_in_later_record = has_records && entry->value < offset;
        if (!has_index && entry->value != slot && entry->value != offset && !may_be_in_later_record) continue;
        is_indexed = is_indexed || has_index;
        add({&image_, routine, code[i].address, code[i].operation == Operation::jump, "table",
             fmt::format("it uses {}, and then calls through a pointer", table.name)});
        break;
      }
    }
    return is_indexed;
  }

  void add_calls_in(CodeImage& image, std::uint64_t offset, bool is_virtual, const std::vector<std::string>& classes,
                    const std::string& table, std::vector<std::pair<bool, IndirectCall>>& calls) {
    constexpr Address max_distance_from_load = 128;
    struct Site {
      Address address = 0;
      Routine routine;
      const std::string* type = nullptr;
    };
    const std::vector<Address> addresses = image.instruction_set.possible_calls_through(image, offset);
    std::vector<Site> sites;
    for (const Address address : addresses | std::views::take(max_named_sites)) {
      const auto routine =
          !sites.empty() && sites.back().routine.contains(address) ? sites.back().routine : image.routine_at(address);
      if (!routine) continue;
      const auto type =
          std::ranges::find_if(classes, [&](const std::string& one) { return mentions(routine->name, one); });
      sites.push_back({address, *routine, type != classes.end() ? &*type : nullptr});
    }
    std::ranges::stable_partition(sites, [](const Site& site) { return site.type != nullptr; });
    found_.left_out +=
        saturating_sub(addresses.size(), max_named_sites) + saturating_sub(sites.size(), max_decoded_sites);
    for (const Site& site : sites | std::views::take(max_decoded_sites)) {
      const std::vector<Instruction> code = decode_range(
          image,
          {std::max(site.routine.start, saturating_sub(site.address, max_distance_from_load)), site.address + 1});
      if (!calls_slot(code, offset, is_virtual, image.architecture.sp)) continue;
      std::string evidence =
          fmt::format("it calls offset {} of {}", hex(offset), is_virtual ? table : "a table like " + table);
      if (site.type != nullptr) evidence += ", and its name or parameters have " + *site.type;
      calls.emplace_back(site.type != nullptr, IndirectCall{&image, site.routine, code.back().address,
                                                            code.back().operation == Operation::jump,
                                                            is_virtual ? "vtable" : "table", std::move(evidence)});
    }
  }

  void add_calls_at(std::uint64_t offset, bool is_virtual, const std::vector<std::string>& classes,
                    const std::string& table) {
    std::vector<std::pair<bool, IndirectCall>> calls;
    add_calls_in(image_, offset, is_virtual, classes, table, calls);
    if (files_.code_size() <= max_code_size) {
      files_.for_each([&](CodeImage& image, SearchedFiles::ImageId) {
        const std::size_t before = calls.size();
        if (&image != &image_ && &image.architecture == &image_.architecture)
          add_calls_in(image, offset, is_virtual, classes, table, calls);
        return calls.size() > before;
      });
    }
    std::ranges::stable_partition(calls, [](const auto& call) { return call.first; });
    for (auto& [has_type, call] : calls) add(std::move(call));
  }

  CodeImage& image_;
  SearchedFiles& files_;
  IndirectCalls found_;
  std::set<std::pair<CodeImage*, Address>> seen_;
};

}  // namespace

IndirectCalls find_indirect_calls(CodeImage& image, const AddressUses& uses, SearchedFiles& files) {
  return IndirectCallSearch(image, files).run(uses);
}

bool starts_parallel_region(CodeImage& image, Address instruction, const Routine& region) {
  constexpr Address max_distance_to_call = 160;
  // In a loop, the address may be taken long before the call.
  if (contains(region.symbol, "._omp_fn.") || contains(region.symbol, "omp_outlined")) return true;
  for (const Instruction& next : decode_range(image, {instruction, instruction + max_distance_to_call})) {
    if (next.operation != Operation::call && next.operation != Operation::jump) continue;
    const std::string callee = image.name_of_target({next.address, next.end()}, next.operands[0].value);
    return callee.starts_with("GOMP_") || callee.starts_with("__kmpc_") || contains(callee, "_vcomp_fork");
  }
  return false;
}

}  // namespace inquest

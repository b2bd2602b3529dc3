#include "binary/breakpad/postfix.h"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "arch/x86_32.h"
#include "base/text.h"

namespace inquest {
namespace {

// Assignments can double a value's length at each step.
constexpr std::size_t max_operations = 128;

/// Empty where it is not known.
using Value = DwarfExpression;

Value constant(std::uint64_t value) {
  return {{DW_OP_constu, value}};
}
Value frame_address_plus(std::int64_t offset) {
  return {{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, static_cast<std::uint64_t>(offset)}};
}
Value register_plus(Register reg, std::uint64_t offset) {
  return {{DW_OP_bregx, static_cast<std::uint64_t>(reg), offset}};
}

Value combine(char operation, Value left, const Value& right) {
  if (left.empty() || right.empty() || left.size() + right.size() > max_operations) return {};
  if (right.size() == 1 && right[0].code == DW_OP_constu) {
    const std::uint64_t amount = operation == '+' ? right[0].first : 0 - right[0].first;
    DwarfOperation& last = left.back();
    if (operation == '@') return combine('&', left, constant(amount));
    if ((operation == '+' || operation == '-') && (last.code == DW_OP_bregx || last.code == DW_OP_plus_uconst)) {
      (last.code == DW_OP_bregx ? last.second : last.first) += amount;
      return left;
    }
  }
  const std::uint8_t code = operation == '+'   ? DW_OP_plus
                            : operation == '-' ? DW_OP_minus
                            : operation == '*' ? DW_OP_mul
                            : operation == '&' ? DW_OP_and
                                               : 0;
  if (code == 0) return {};
  left.insert(left.end(), right.begin(), right.end());
  left.push_back({code});
  return left;
}

/// Runs a program on expressions, rather than on numbers.
class Translator {
 public:
  explicit Translator(const Architecture& architecture) : architecture_(architecture) {}

  std::map<std::string_view, Value> variables;

  Register register_named(std::string_view name) const {
    if (name.starts_with('$')) name.remove_prefix(1);
    // MSVC leaves some registers as their CodeView numbers.
    name = name == "20" ? "ebx" : name == "22" ? "ebp" : name == "23" ? "esi" : name == "24" ? "edi" : name;
    if (name == "fp") return architecture_.fp;
    if (name == "lr") return architecture_.link;
    return architecture_.find_register(name);
  }

  /// What the program leaves on top.
  Value run(std::span<const std::string_view> words) {
    stack_.clear();
    for (std::string_view word : words) {
      // MSVC sometimes leaves out the space after an assignment.
      if (word.starts_with('=')) {
        Value value = pop().value;
        variables[pop().name] = std::move(value);
        word.remove_prefix(1);
        if (word.empty()) continue;
      }
      if (word == "^") {
        Value address = pop().value;
        if (!address.empty() && address.size() < max_operations) address.push_back({DW_OP_deref});
        stack_.push_back({{}, address.size() < max_operations ? address : Value()});
      } else if (word.size() == 1 && contains("+-*/%@", word)) {
        const Value right = pop().value;
        stack_.push_back({{}, combine(word[0], pop().value, right)});
      } else {
        stack_.push_back({word, value_of(word)});
      }
    }
    return pop().value;
  }

 private:
  struct Entry {
    std::string_view name;
    Value value;
  };

  Entry pop() {
    if (stack_.empty()) return {};
    Entry top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  }

  Value value_of(std::string_view word) const {
    if (const auto found = variables.find(word); found != variables.end()) return found->second;
    if (const auto number = parse_integer(word)) return constant(*number);
    const Register reg = register_named(word);
    return reg == no_register ? Value() : register_plus(reg, 0);
  }

  const Architecture& architecture_;
  std::vector<Entry> stack_;
};

void set_frame_address(const Value& value, UnwindRule& rule) {
  if (value.size() == 1 && value[0].code == DW_OP_bregx) {
    rule.cfa_register = static_cast<Register>(value[0].first);
    rule.cfa_offset = static_cast<std::int64_t>(value[0].second);
  } else {
    rule.cfa_expression = value;
  }
}

/// Uses a plain offset rather than an expression where it can, because the diagnosis needs the slots' addresses.
void add_saved(Register reg, const Value& value, UnwindRule& rule) {
  if (reg == no_register || value.empty()) return;
  const bool is_load = value.back().code == DW_OP_deref;
  if (is_load && value.size() == 3 && value[0].code == DW_OP_call_frame_cfa && value[1].code == DW_OP_plus_uconst) {
    rule.saved.push_back({reg, static_cast<std::int64_t>(value[1].first)});
  } else if (is_load && value.size() == 2 && value[0].code == DW_OP_bregx &&
             static_cast<Register>(value[0].first) == rule.cfa_register) {
    rule.saved.push_back({reg, static_cast<std::int64_t>(value[0].second - rule.cfa_offset)});
  } else {
    rule.saved.push_back({.reg = reg, .expression = value, .is_value = true});
  }
}

std::optional<UnwindRule> rule_of_frame_data(const FrameData& data) {
  UnwindRule rule{.cfa_register = x86_32::esp,
                  .cfa_offset = std::int64_t{data.local_size} + data.saved_register_size + 4,
                  .frame_size_is_minimum = true,
                  .argument_size = data.argument_size};
  if (data.program.empty()) {
    rule.saved.push_back({x86_32::eip, -4});
    if (data.saves_ebp) rule.saved.push_back({x86_32::ebp, -std::int64_t{data.local_size} - 12});
    return rule;
  }
  Translator translator(x86_32::architecture);
  // A frame that realigns the stack can be found only through its frame pointer.
  const bool searches = contains(data.program, ".raSearch") && !contains(data.program, "@");
  const Value return_slot = searches ? frame_address_plus(-4) : register_plus(x86_32::ebp, 4);
  translator.variables = {{".raSearch", return_slot},
                          {".raSearchStart", return_slot},
                          {".cbSavedRegs", constant(data.saved_register_size)},
                          {".cbLocals", constant(data.local_size)},
                          {".cbParams", constant(data.argument_size)}};
  translator.run(split_words(data.program));
  if (translator.variables["$esp"].empty() || translator.variables["$eip"].empty()) return std::nullopt;
  if (!searches) {
    rule = {.argument_size = data.argument_size};
    set_frame_address(translator.variables["$esp"], rule);
  }
  for (const auto& [name, value] : translator.variables) {
    if (name != "$esp") add_saved(translator.register_named(name), value, rule);
  }
  return rule;
}

}  // namespace

std::optional<UnwindRule> rule_of_cfi_records(const std::vector<std::string_view>& lines,
                                              const Architecture& architecture) {
  std::map<std::string_view, std::vector<std::string_view>> programs;
  std::string_view target;
  for (const std::string_view line : lines) {
    for (const std::string_view word : split_words(line)) {
      if (word.ends_with(':')) {
        target = word.substr(0, word.size() - 1);
        programs[target].clear();
      } else {
        programs[target].push_back(word);
      }
    }
  }
  Translator translator(architecture);
  const Value frame_address = translator.run(programs[".cfa"]);
  if (frame_address.empty()) return std::nullopt;
  UnwindRule rule;
  set_frame_address(frame_address, rule);
  translator.variables[".cfa"] = frame_address_plus(0);
  const Value return_address = translator.run(programs[".ra"]);
  rule.is_outermost = return_address.empty();
  add_saved(architecture.pc, return_address, rule);
  for (const auto& [name, program] : programs) {
    const Register reg = translator.register_named(name);
    if (reg != architecture.pc) add_saved(reg, translator.run(program), rule);
  }
  return rule;
}

FrameDataTable::FrameDataTable(std::vector<FrameData> records) : records_(std::move(records)) {
  // Of the records for one address, the newer kind sorts last, because the search runs backward.
  std::ranges::sort(records_, {},
                    [](const FrameData& data) { return std::tuple(data.start, !data.program.empty(), ~data.end); });
}

std::optional<UnwindRule> FrameDataTable::rule_at(Address address) const {
  // A function's records nest, one for each step of its prologue.
  constexpr int deepest_nesting = 256;
  auto record = std::ranges::upper_bound(records_, address, {}, &FrameData::start);
  for (int i = 0; i < deepest_nesting && record != records_.begin(); ++i) {
    if ((--record)->contains(address)) return rule_of_frame_data(*record);
  }
  return std::nullopt;
}

}  // namespace inquest

#include <algorithm>
#include <bit>
#include <map>

#include "arch/decoders/aarch64_code.h"
#include "arch/decoders/aarch64_decoder.h"
#include "arch/decoders/operand_text.h"
#include "base/hash.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/assembly_text.h"
#include "locate/similar/data_flow.h"
#include "locate/snippet/target_name.h"

// A file's code is disassembled and then read as a paste is, so that both give the same features.

namespace inquest::locate_aarch64 {
namespace {

using Condition = DataFlow::Condition;
using Value = DataFlow::Value;
using aarch64::instruction_size;

constexpr unsigned frame_pointer = 29, stack_pointer = 31, first_vector = 32;

struct NamedRegister {
  unsigned number = 0;
  unsigned size = 0;
};

std::optional<NamedRegister> register_in(std::string_view word) {
  if (word == "sp") return NamedRegister{stack_pointer, 8};
  if (word == "fp" || word == "lr") return NamedRegister{word == "fp" ? frame_pointer : frame_pointer + 1, 8};
  constexpr std::string_view letters = "wxbhsdqv";
  constexpr std::array<unsigned, 8> sizes = {4, 8, 1, 2, 4, 8, 16, 16};
  const std::size_t kind = word.empty() ? std::string_view::npos : letters.find(word.front());
  const auto number = kind < letters.size() ? parse_integer(word.substr(1, word.find('.') - 1)) : std::nullopt;
  if (!number || *number < 0 || *number > 31) return std::nullopt;
  return NamedRegister{static_cast<unsigned>(*number) + (kind < 2 ? 0 : first_vector), sizes.at(kind)};
}

std::optional<std::int64_t> number_in(std::string_view word) {
  if (word == "xzr" || word == "wzr") return 0;
  Scanner text(word);
  text.skip("#");
  const bool is_negative = text.skip("-");
  const auto value =
      text.skip("0x") ? parse_hex(text.rest()) : std::optional<std::uint64_t>(parse_integer(text.rest()));
  return value ? std::optional(static_cast<std::int64_t>(is_negative ? -*value : *value)) : std::nullopt;
}

/// The amount in "lsl #3"; else 0.
unsigned shift_in(std::string_view part) {
  const std::size_t mark = part.find('#');
  return mark != 0 && mark != std::string_view::npos ? number_in(part.substr(mark)).value_or(0) & 63 : 0;
}

Condition condition_named(std::string_view name) {
  static const std::map<std::string_view, Condition> conditions = {
      {"eq", Condition::equal},        {"ne", Condition::equal},        {"lo", Condition::below},
      {"hs", Condition::below},        {"cc", Condition::below},        {"cs", Condition::below},
      {"hi", Condition::up_to},        {"ls", Condition::up_to},        {"lt", Condition::signed_below},
      {"ge", Condition::signed_below}, {"mi", Condition::signed_below}, {"pl", Condition::signed_below},
      {"gt", Condition::signed_up_to}, {"le", Condition::signed_up_to}};
  const auto found = conditions.find(name);
  return found != conditions.end() ? found->second : Condition::other;
}

class Tracer {
 public:
  Tracer(std::string_view line, std::uint32_t name, DataFlow& flow)
      : text_(to_lower(trim(line.substr(0, std::min(line.find("//"), line.find_first_of(";<")))))),
        name_(name),
        flow_(flow) {
    Scanner scanner(text_);
    mnemonic_ = AssemblyText(scanner.word()).mnemonic;
    parts_ = split_operands(trim(scanner.rest()));
  }

  void trace(Address address) {
    for (const std::string_view ignored : {"nop", "bti", "hint", "paci", "auti", "udf"}) {
      if (mnemonic_.starts_with(ignored)) return;
    }
    const auto form = static_cast<std::uint32_t>(hash64(mnemonic_));
    std::uint32_t spelling = form;
    for (const std::string_view part : parts_) {
      if (const auto reg = register_in(part)) spelling = mixed(spelling, reg->number * 32 + reg->size);
    }
    if (!mnemonic_.empty()) flow_.begin_instruction({address, address + instruction_size}, form, spelling);
    if (mnemonic_.empty() || trace_control() || parts_.size() < 2) return;
    const auto memory = std::ranges::find_if(parts_, [](std::string_view part) { return part.starts_with('['); });
    return memory != parts_.end() ? trace_access(memory - parts_.begin()) : trace_arithmetic();
  }

 private:
  std::optional<Address> target() const {
    const std::string_view last = parts_.empty() ? "" : parts_.back();
    return parse_hex(last.substr(last.starts_with("0x") ? 2 : 0));
  }

  std::uint32_t name_of(Address address) { return name_ != 0 ? name_ : flow_.name_at(address); }

  /// A 32-bit constant may be printed with or without a sign.
  std::optional<std::int64_t> number_at(std::size_t i) const {
    auto number = i < parts_.size() ? number_in(parts_[i]) : std::nullopt;
    if (number && i + 1 < parts_.size())
      *number = static_cast<std::int64_t>(static_cast<std::uint64_t>(*number) << shift_in(parts_[i + 1]));
    return number && parts_[0].starts_with('w') ? static_cast<std::int32_t>(*number) : number;
  }

  Value read(std::size_t i) {
    if (const auto number = number_at(i)) return flow_.immediate(*number);
    const auto reg = i < parts_.size() ? register_in(parts_[i]) : std::nullopt;
    if (!reg) return DataFlow::no_value;
    if (reg->number == stack_pointer || reg->number == frame_pointer) return flow_.stack_address();
    const Value value = flow_.read(reg->number);
    const unsigned shift = i + 1 < parts_.size() ? shift_in(parts_[i + 1]) : 0;
    return shift > 0 && shift < 63 ? flow_.compute(DataFlow::multiply, value, flow_.immediate(1LL << shift)) : value;
  }

  void write(std::size_t i, Value value) {
    if (const auto reg = register_in(parts_[i])) flow_.write(reg->number, value);
  }

  bool trace_control() {
    // x0 to x7 hold arguments; x19 to x29 and v8 to v15 are kept.
    static constexpr std::array<unsigned, 8> arguments = {0, 1, 2, 3, 4, 5, 6, 7};
    constexpr std::uint64_t preserved = 0xff00'3ff8'0000;
    const bool tests_register = mnemonic_.starts_with("cb") || mnemonic_ == "tbz" || mnemonic_ == "tbnz";
    if (mnemonic_.starts_with("ret")) {
      flow_.return_from_routine();
    } else if (mnemonic_ == "bl" || mnemonic_ == "blr" || mnemonic_ == "b" || mnemonic_ == "br") {
      const bool is_direct = !mnemonic_.ends_with('r');
      const Value pointer = is_direct ? DataFlow::no_value : read(0);
      const std::uint32_t name = is_direct ? name_of(target().value_or(0)) : 0;
      if (mnemonic_.starts_with("bl")) {
        flow_.call(pointer, name, arguments, preserved);
      } else {
        flow_.jump(is_direct ? target() : std::nullopt, pointer, name);
      }
    } else if (tests_register || mnemonic_.starts_with("b.")) {
      if (tests_register) {
        Value tested = read(0);
        if (mnemonic_.starts_with('t'))
          tested = flow_.compute(DataFlow::bitwise_and, tested,
                                 flow_.immediate(static_cast<std::int64_t>(1ULL << (number_at(1).value_or(0) & 63))));
        flow_.compare(tested, flow_.immediate(0));
      }
      flow_.test_flags(tests_register ? Condition::equal : condition_named(mnemonic_.substr(2)));
      flow_.branch(target());
    } else {
      return false;
    }
    return true;
  }

  /// `count` registers come before the address.
  void trace_access(std::size_t count) {
    const std::string_view inside = parts_[count].substr(1, parts_[count].find(']') - 1);
    const std::vector<std::string_view> terms = split_operands(inside);
    const auto base = terms.empty() ? std::nullopt : register_in(terms[0]);
    if (!base) return;
    const auto first = register_in(parts_[0]);
    const unsigned whole_size = first ? first->size : parts_[0] == "wzr" ? 4 : 8;
    DataFlow::Access access{.size = mnemonic_.ends_with('b')    ? 1
                                    : mnemonic_.ends_with('h')  ? 2
                                    : mnemonic_.ends_with("sw") ? 4
                                                                : whole_size};
    if (const auto index = terms.size() > 1 ? register_in(terms[1]) : std::nullopt) {
      access.index = flow_.read(index->number);
      access.scale = 1U << (terms.size() > 2 ? shift_in(terms[2]) & 7 : 0);
    } else if (terms.size() > 1) {
      access.offset = static_cast<std::int32_t>(number_in(terms[1]).value_or(0));
    }
    const bool is_on_stack = base->number == stack_pointer || base->number == frame_pointer;
    if (!is_on_stack) access.base = flow_.read(base->number);
    if (const auto page = flow_.page_in(access.base))
      access.base = flow_.address(name_of(*page + std::exchange(access.offset, 0)));
    for (std::size_t i = 0; i < count; ++i, access.offset += access.size) {
      if (is_on_stack) access.slot = access.offset * 32 + base->number;
      if (mnemonic_.starts_with("st")) {
        flow_.store(access, read(i));
      } else {
        write(i, flow_.load(access));
      }
    }
  }

  void trace_arithmetic() {
    const auto destination = register_in(parts_[0]);
    if (destination && destination->number == stack_pointer) return;
    if (mnemonic_ == "adrp") return write(0, flow_.page(target().value_or(0)));
    if (mnemonic_ == "adr") return write(0, flow_.address(name_of(target().value_or(0))));
    if (mnemonic_ == "mov" || mnemonic_ == "fmov" || mnemonic_.substr(1).starts_with("xt")) return write(0, read(1));
    if (mnemonic_.starts_with("cs") && condition_named(parts_.back()) != Condition::other) {
      const Value test = flow_.test_flags(condition_named(parts_.back()));
      const Value first = read(1);
      return write(0, parts_.size() == 2 ? test : flow_.compute(DataFlow::select, first, read(2)));
    }
    const bool only_tests = contains(mnemonic_, "cmp") || mnemonic_ == "cmn" || mnemonic_ == "tst";
    const std::size_t first = only_tests || mnemonic_ == "movk" ? 0 : 1;
    const Value left = read(first);
    auto number = number_at(first + 1);
    if (const auto page = flow_.page_in(left); page && number) return write(0, flow_.address(name_of(*page + *number)));
    if (parts_[first] == "sp" || parts_[first] == "x29") return write(0, left);

    const bool sets_flags = mnemonic_ == "adds" || mnemonic_ == "subs" || mnemonic_ == "ands";
    const std::string_view stem = std::string_view(mnemonic_).substr(0, sets_flags ? 3 : mnemonic_.size());
    std::uint32_t operation = stem == "add"                    ? DataFlow::add
                              : stem == "mul"                  ? DataFlow::multiply
                              : stem == "and" || stem == "tst" ? DataFlow::bitwise_and
                                                               : static_cast<std::uint32_t>(hash64(stem));
    if (number && (stem == "sub" || stem == "cmn" || stem == "lsl")) {
      const auto amount = static_cast<std::uint64_t>(*number);
      operation = stem == "lsl" ? DataFlow::multiply : DataFlow::add;
      number = static_cast<std::int64_t>(stem == "lsl" ? 1ULL << amount % 64 : -amount);
    }
    const Value right = number ? flow_.immediate(*number) : read(first + 1);
    if (only_tests && stem != "tst") return flow_.compare(left, right);
    const Value result = flow_.compute(operation, left, right);
    if (only_tests) return flow_.compare(result, flow_.immediate(0));
    write(0, result);
    if (sets_flags) flow_.set_flags(result);
  }

  const std::string text_;
  std::string mnemonic_;
  std::vector<std::string_view> parts_;
  std::uint32_t name_;
  DataFlow& flow_;
};

}  // namespace

void Aarch64::trace_code(CodeImage& image, Range range, DataFlow& flow) const {
  for (const Address at : instruction_starts(image, range))
    Tracer(aarch64::disassemble(image.code_at(at), at), 0, flow).trace(at);
}

std::vector<std::string> Aarch64::trace_paste(const Snippet& snippet, DataFlow& flow) const {
  std::vector<std::string> texts;
  const std::size_t count =
      snippet.bytes.empty() ? snippet.instructions.size() : snippet.bytes.size() / instruction_size;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t offset = i * instruction_size;
    const Address address = snippet.address.value_or(0) + offset;
    const std::string pasted = i < snippet.instructions.size() ? snippet.instructions[i].text : "";
    const ByteView code = ByteView(snippet.bytes).subspan(std::min(offset, snippet.bytes.size()));
    const std::string text = code.empty() ? pasted : aarch64::disassemble(code, address);
    const auto target = aarch64::relative_target(aarch64::word_at(code, 0), address);
    const auto known = target ? snippet.names.find(*target) : snippet.names.end();
    Tracer(text, hash_of_name(known != snippet.names.end() ? known->second : target_name(pasted)), flow).trace(address);
    texts.resize(flow.trace().instructions.size(), pasted.empty() ? text : pasted);
  }
  return texts;
}

}  // namespace inquest::locate_aarch64

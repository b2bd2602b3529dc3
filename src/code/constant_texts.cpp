#include "code/constant_texts.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "arch/emulator.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

/// Empty unless a string constant starts there.
std::string constant_at(ProcessImage& image, std::optional<Address> address) {
  constexpr std::size_t min_length = 2, max_length = 1024;
  const ProcessImage::Loaded loaded = image.binary_at(address.value_or(0));
  const Section* section =
      address && loaded.binary != nullptr ? find_range(loaded.binary->sections(), *address - loaded.bias) : nullptr;
  if (section == nullptr || section->writable || section->executable || section->bytes.size() < section->size())
    return {};
  const std::string_view rest = as_text(section->bytes).substr(*address - loaded.bias - section->start, max_length);
  const std::string_view text = rest.substr(0, rest.find('\0'));
  return text.size() >= min_length && text.size() < rest.size() && is_printable(text) ? std::string(text) : "";
}

/// Memory may have changed since the code ran, so only constants are followed.
void execute_on_constants(Emulator& cpu, Instruction instruction) {
  const auto is_memory = [](const Operand& operand) { return operand.kind == Operand::Kind::memory; };
  if (instruction.operation != Operation::load_address && instruction.operation != Operation::call &&
      std::ranges::any_of(instruction.operands, is_memory))
    instruction.operation = Operation::other;
  cpu.execute(instruction);
}

bool ends_a_path(ProcessImage& image, const Instruction& instruction, const Instruction& last_call) {
  if (instruction.operation != Operation::call)
    return instruction.transfers_control() && instruction.operation != Operation::branch;
  const auto target = instruction.direct_target();
  return target &&
         (target == last_call.direct_target() || is_unbound_stub(image, *target) || never_returns(image, *target));
}

/// The instructions that must have run just before `call`.
std::span<const Instruction> run_before(ProcessImage& image, const FunctionCode& code, const Instruction& call) {
  constexpr std::size_t max_length = 80;
  std::set<Address> joins;
  for (const Instruction& instruction : code.instructions) {
    if (const auto target = instruction.direct_target()) joins.insert(*target);
  }
  const auto last = std::ranges::find(code.instructions, call.address, &Instruction::address);
  if (last == code.instructions.end()) return {};
  auto first = last;
  while (first != code.instructions.begin() && !joins.contains(first->address) &&
         last - first < std::ptrdiff_t{max_length} && !ends_a_path(image, *std::prev(first), call))
    --first;
  return {first, std::next(last)};
}

}  // namespace

bool is_printable(std::string_view text) {
  const auto is_control = [](unsigned char c) { return (c < 0x20 && !is_space(static_cast<char>(c))) || c == 0x7f; };
  return std::ranges::none_of(text, is_control) && to_valid_utf8(text) == text;
}

CallTexts texts_of_call(ProcessImage& image, const Instruction& call) {
  const FunctionCode code = function_code(image, call.address);
  CallTexts texts;
  std::vector<std::string> pushed;
  Emulator cpu(image, {});
  for (const Instruction& instruction : run_before(image, code, call)) {
    if (instruction.operation == Operation::branch) texts = {};
    if (instruction.operation == Operation::push && instruction.operands[0].kind != Operand::Kind::memory)
      pushed.insert(pushed.begin(), constant_at(image, cpu.value_of(instruction.operands[0])));
    if (instruction.operation == Operation::call) {
      std::vector<std::string>& list = instruction.address == call.address ? texts.arguments : texts.earlier;
      for (const Register reg : image.architecture().arguments)
        list.push_back(constant_at(image, cpu.registers.get(reg)));
      std::ranges::move(std::exchange(pushed, {}), std::back_inserter(list));
      std::erase(list, "");
      texts.first_argument = cpu.registers.get(image.architecture().arguments[0]);
      if (instruction.address != call.address) texts.earlier_callees.push_back(instruction.direct_target().value_or(0));
    }
    execute_on_constants(cpu, instruction);
  }
  return texts;
}

std::vector<std::string> texts_in(ProcessImage& image, std::span<const FunctionCode> parts) {
  std::vector<std::string> texts;
  for (const FunctionCode& part : parts) {
    Emulator cpu(image, {});
    for (const Instruction& instruction : part.instructions) {
      const Operand& target = instruction.operands[0];
      const bool pushes_constant = instruction.operation == Operation::push && target.kind == Operand::Kind::immediate;
      if (instruction.transfers_control() && instruction.operation != Operation::branch) cpu.registers = {};
      execute_on_constants(cpu, instruction);
      // An address that is a whole page is only the first half of a constant.
      const auto value = pushes_constant || (target.kind == Operand::Kind::reg && target.is_written)
                             ? cpu.value_of(target)
                             : std::nullopt;
      std::string text = value && *value % 4096 != 0 ? constant_at(image, value) : "";
      if (!text.empty()) texts.push_back(std::move(text));
    }
  }
  return texts;
}

std::string constant_prefix(ProcessImage& image, Address in_module, std::string_view text) {
  constexpr std::size_t max_length = 120;
  const Binary* binary = image.binary_at(in_module).binary;
  if (binary == nullptr) return {};
  const auto is_constant = [&](std::size_t length) {
    return std::ranges::any_of(binary->sections(), [&](const Section& section) {
      return !section.writable && !section.executable && !section.bytes.empty() &&
             memmem(section.bytes.data(), section.bytes.size(), text.data(), length) != nullptr;
    });
  };
  std::vector<std::size_t> word_ends;
  for (std::size_t end = 1; end <= std::min(text.size(), max_length) && !is_digit(text[end - 1]); ++end) {
    if (is_word_char(text[end - 1]) && (end == text.size() || !is_word_char(text[end]))) word_ends.push_back(end);
  }
  const auto first_absent = std::ranges::partition_point(word_ends, is_constant);
  return first_absent == word_ends.begin() ? "" : std::string(text.substr(0, *std::prev(first_absent)));
}

}  // namespace inquest

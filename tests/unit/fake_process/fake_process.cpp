#include "fake_process.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "arch/architecture.h"
#include "base/text.h"

namespace inquest::fake {
namespace {

/// The linker's --image-base in CMakeLists.txt.
constexpr Range image{0x400000, 0x404000};

/// Offsets in Linux's struct rt_sigframe, which on x86 starts with the handler's return address.
/// See arch/x86/include/asm/sigframe.h and arch/arm64/kernel/signal.c.
struct SignalFrameLayout {
  unsigned first_offset;
  unsigned size;
  unsigned fault_address;
  std::map<std::string, unsigned> registers;
  /// By offset: the words of every frame, and those of a frame for a page fault.
  std::map<unsigned, std::uint64_t> constants;
  std::map<unsigned, std::uint64_t> page_fault;
};

SignalFrameLayout signal_frame_layout(const std::string& cpu) {
  constexpr std::uint64_t flags = 0x202, resume_flag = 1 << 16, page_fault_trap = 14, user_read = 4;
  if (cpu == "x86_64") {
    return {.first_offset = 8,
            .size = 432,
            .fault_address = 224,
            .registers = {{"rdi", 112}, {"rbp", 128}, {"rax", 152}, {"rsp", 168}, {"rip", 176}},
            .constants = {{184, flags}, {192, 0x002b000000000033}},  // cs and ss
            .page_fault = {{184, flags | resume_flag}, {200, user_read}, {208, page_fault_trap}}};
  }
  if (cpu == "i386") {
    return {.first_offset = 4,
            .size = 272,
            .fault_address = 248,
            .registers = {{"ebp", 188}, {"esp", 192}, {"eax", 208}, {"eip", 220}},
            .constants = {{224, 0x23}, {228, flags}, {236, 0x2b}},  // cs and ss
            .page_fault = {{212, page_fault_trap}, {216, user_read}, {228, flags | resume_flag}}};
  }
  return {.first_offset = 0,
          .size = 1152,
          .fault_address = 304,
          .registers = {{"x8", 376}, {"x29", 544}, {"x30", 552}, {"sp", 560}, {"pc", 568}},
          .constants = {{592, 528ULL << 32 | 0x46508001}}};  // the size and magic number of struct fpsimd_context
}

}  // namespace

FakeProcess::FakeProcess(std::string cpu)
    : cpu_(std::move(cpu)), word_size_(cpu_ == "i386" ? 4 : 8), stack_(stack_end - stack_start) {
  const std::string path = FAKE_PROGRAMS "/" + cpu_;
  std::ifstream symbols(path + ".symbols");
  Address address = 0;
  for (std::string type, name; symbols >> std::hex >> address >> type >> name;) labels_[name] = address;

  process_.architecture = find_architecture(cpu_);
  process_.pid = 7;
  process_.threads.emplace_back().id = process_.pid;
  process_.mappings = {{image, may_read | may_execute, path}, {{stack_start, stack_end}, may_read | may_write}};
  process_.modules.push_back({image, path});
  process_.modules.front().is_program = true;
  set_registers({{"fp", junk}, {"link", junk}, {"scratch", junk}});
}

std::string FakeProcess::register_name(const std::string& role) const {
  static const std::map<std::string, std::map<std::string, std::string>> names = {
      {"x86_64", {{"pc", "rip"}, {"sp", "rsp"}, {"fp", "rbp"}, {"link", ""}, {"scratch", "rax"}}},
      {"i386", {{"pc", "eip"}, {"sp", "esp"}, {"fp", "ebp"}, {"link", ""}, {"scratch", "eax"}}},
      {"aarch64", {{"fp", "x29"}, {"link", "x30"}, {"scratch", "x8"}}}};
  return names.at(cpu_).contains(role) ? names.at(cpu_).at(role) : role;
}

void FakeProcess::write_stack(const std::vector<Words>& rows) {
  Words words;
  for (const Words& row : rows) words.insert(words.end(), row.begin(), row.end());
  constexpr Address zeros_above = 256;
  const Address start = stack_end - zeros_above - word_size_ * std::ranges::count(words, false, &Word::defines_label);

  Address address = labels_["sp"] = start;
  for (const Word& word : words) {
    if (word.defines_label) labels_[word.name] = address;
    if (!word.defines_label) address += word_size_;
  }
  std::erase_if(words, [](const Word& word) { return word.defines_label; });
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t value = value_of(words[i]);
    std::memcpy(&stack_.at(start - stack_start + i * word_size_), &value, word_size_);
  }
  set_registers({{"sp", "sp"}});
}

void FakeProcess::set_registers(const RegisterValues& values) {
  for (const auto& [role, value] : values) {
    const std::string name = register_name(role);
    if (name.empty()) continue;
    const Register reg = process_.architecture->find_register(name);
    if (reg == no_register) fail("{} has no register {}", cpu_, name);
    process_.threads.front().registers.set(reg, value_of(value));
  }
}

void FakeProcess::jump_to(std::uint64_t target) {
  set_registers({{"pc", target}});
  set_signal({signals::segv, signals::segv_unmapped, target});
}

Words FakeProcess::signal_frame(const RegisterValues& interrupted, std::optional<std::uint64_t> page_fault) const {
  const SignalFrameLayout layout = signal_frame_layout(cpu_);
  Words words(layout.size / word_size_);
  const auto at = [&](unsigned offset) -> Word& { return words.at((offset - layout.first_offset) / word_size_); };
  for (const auto& [offset, value] : layout.constants) at(offset) = value;
  for (const auto& [role, value] : interrupted) {
    if (const std::string name = register_name(role); !name.empty()) at(layout.registers.at(name)) = value;
  }
  if (page_fault) {
    for (const auto& [offset, value] : layout.page_fault) at(offset) = value;
    at(layout.fault_address) = *page_fault;
  }
  return words;
}

std::uint64_t FakeProcess::value_of(const Word& word) const {
  if (word.name.empty()) return word.number;
  if (!labels_.contains(word.name)) fail("there is no label {}", word.name);
  return labels_.at(word.name);
}

std::string FakeProcess::label_at(Address address) const {
  for (const auto& [name, value] : labels_) {
    if (value == address) return name;
  }
  return hex(address);
}

Snapshot FakeProcess::snapshot() const {
  return {"fake", process_,
          memory_from_blocks({{{stack_start, stack_start + stack_.size()}, stack_}}, process_.mappings)};
}

}  // namespace inquest::fake

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dump/snapshot.h"

namespace inquest::fake {

/// Names the address of the next word on the stack, and takes no room. The label "sp" also sets the stack pointer.
struct Label {
  std::string name;
};

/// A number, or the address of a label in program.s or on the stack.
struct Word {
  Word(std::uint64_t value = 0) : number(value) {}
  Word(int value) : number(value) {}
  Word(const char* label) : name(label) {}
  Word(Label label) : name(std::move(label.name)), defines_label(true) {}

  std::uint64_t number = 0;
  std::string name;
  bool defines_label = false;
};

using Words = std::vector<Word>;
/// By register name. On every CPU, "pc", "sp", "fp", "link" and "scratch" name the register that has that role.
/// x86 has no link register, and ignores "link".
using RegisterValues = std::map<std::string, Word>;

/// A value that points at nothing.
constexpr std::uint64_t junk = 0x5a5a5a50;

/// A Linux process with one thread, the code of program.s, and a stack that a test writes word by word.
class FakeProcess {
 public:
  /// `cpu` is "x86_64", "i386" or "aarch64".
  explicit FakeProcess(std::string cpu);

  /// Writes the rows in order, from the lowest address. The last word ends on a 16-byte boundary, with zeros above.
  /// The stack pointer is the first word's address unless there is a label "sp".
  void write_stack(const std::vector<Words>& rows);
  void set_registers(const RegisterValues& values);
  void set_signal(const SignalInfo& signal) { process_.signal = signal; }
  /// The thread got SIGSEGV when it tried to run the code at `target`.
  void jump_to(std::uint64_t target);
  /// The dump lacks the stack from this label upwards.
  void truncate_stack_at(const char* label) { stack_.resize(value_of(label) - stack_start); }
  /// The program's file cannot be found, so there is no code, CFI or symbol.
  void lose_binary() { process_.modules.front().path += ".missing"; }

  /// What the kernel puts above a handler's frame. With `page_fault`, the signal is a SIGSEGV for reading that address.
  Words signal_frame(const RegisterValues& interrupted, std::optional<std::uint64_t> page_fault = {}) const;

  std::uint64_t value_of(const Word& word) const;
  /// The label in program.s at this address, else the address in hexadecimal.
  std::string label_at(Address address) const;
  Snapshot snapshot() const;

 private:
  static constexpr Address stack_start = 0x7ff00000, stack_end = 0x7ff80000;

  std::string register_name(const std::string& role) const;

  std::string cpu_;
  unsigned word_size_;
  Process process_;
  Bytes stack_;
  std::map<std::string, Address> labels_;
};

}  // namespace inquest::fake

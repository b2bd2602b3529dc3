#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dump/snapshot.h"

namespace inquest {

/// What the kernel put at the top of the main stack. From low to high: argc, argv, a null, envp, a null, the auxiliary
/// vector, and the random bytes and strings that those point to.
class InitialStack {
 public:
  InitialStack(const Process& process, Memory& memory);

  /// The addresses of the NAME=VALUE strings, last first. Following envp keeps an argument such as HOSTNAME=x from
  /// passing for a variable.
  std::optional<std::vector<Address>> variables() const;
  /// The addresses of the arguments, in order.
  std::optional<std::vector<Address>> arguments() const;
  /// Nothing if the dump lacks any of it.
  std::optional<std::string> text(Address address, std::size_t limit) const;

 private:
  struct Pointers {
    /// Last first.
    std::vector<Address> list;
    /// The word below them, which is null or argc.
    Address end = 0;
    bool ends_at_count = false;
  };

  std::optional<std::uint64_t> word(Address address) const;
  std::optional<Address> auxiliary_vector() const;
  std::optional<Pointers> pointers_below(std::optional<Address> address) const;

  const Process& process_;
  Memory& memory_;
  std::size_t word_size_;
};

/// Sets the process's `started_as`, and its `command_line` if the dump holds all of it.
void read_command_line(Process& process, Memory& memory);

}  // namespace inquest

// Bugs in software that look somewhat like faulty hardware, because only one host's data reaches them.

#include <cstdint>
#include <memory>
#include <string_view>

#include "separate.h"

struct Account {
  long number = 0;
  long balance = 0;
};

constexpr std::uintptr_t closed_mark = std::uintptr_t{1} << 63;

/// Should clear the mark first.
SEPARATE long balance_of(std::uintptr_t handle) {
  return reinterpret_cast<const Account*>(handle)->balance;  // NOLINT(performance-no-int-to-ptr)
}

SEPARATE long number_of(const Account* volatile account) {
  return account->number;  // NOLINT(clang-analyzer-core.NullDereference)
}

SEPARATE long audit(const Account* volatile account) {
  return account->balance - account->number;  // NOLINT(clang-analyzer-core.NullDereference)
}

int main(int count, char** arguments) {
  const auto account = std::make_unique<Account>();
  const std::string_view input = count > 1 ? arguments[1] : "";
  const long result = input == "closed"    ? balance_of(reinterpret_cast<std::uintptr_t>(account.get()) | closed_mark)
                      : input == "missing" ? number_of(nullptr)
                                           : audit(nullptr);
  return result == 0 ? 0 : 1;
}

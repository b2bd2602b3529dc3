#include "runtime/runtime_symbols.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "dump/process_image.h"

namespace inquest {

bool has_runtime_symbols(std::string_view library) {
  constexpr auto prefixes = std::to_array<std::string_view>({"libc.", "libc-", "ld-", "libstdc++", "libc++abi"});
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return library.starts_with(prefix); });
}

std::optional<Address> find_runtime_symbol(ProcessImage& image, const std::string& name) {
  for (const bool in_program : {false, true}) {
    for (const Module& module : image.process().modules) {
      if (!(in_program ? module.is_program : has_runtime_symbols(base_name(module.path)))) continue;
      if (const auto address = image.symbol_in(module, name)) return address;
    }
  }
  return std::nullopt;
}

}  // namespace inquest

#pragma once

#include <string>
#include <string_view>

#include "binary/pe/pe_file.h"

namespace inquest {

/// The .map file of an MSVC or lld-link program.
struct LinkerMap {
  /// The same as in the program's header; 0 where lld-link made a reproducible build.
  std::uint64_t timestamp = 0;
  /// The size of the first section, which holds the code.
  std::uint64_t code_size = 0;
  std::string program;
  PublicSymbols symbols;
};

bool is_linker_map(std::string_view start);
LinkerMap read_linker_map(const std::string& path);

}  // namespace inquest

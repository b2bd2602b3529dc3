#pragma once

#include <string>
#include <vector>

#include "dump/snapshot.h"

namespace inquest {

struct LinkedFile {
  std::string path;
  /// Where its ELF header was loaded.
  Address start = 0;
  /// The address of its dynamic section; 0 if it has none.
  Address dynamic = 0;
};

/// The program, from the auxiliary vector, and the libraries on the loader's own list, sorted by address.
/// It is used for a core that has no NT_FILE note.
std::vector<LinkedFile> read_link_map(const Process& process, Memory& memory);

}  // namespace inquest

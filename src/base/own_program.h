#pragma once

#include <string>

namespace inquest {

/// Whether this is the portable program, which a launcher starts through a bundled loader and C library.
bool is_portable_program();

/// The absolute path that starts this program.
std::string own_program_path();

/// Bytes that differ between any two builds of this program: its ELF notes, which hold the build id.
std::string own_build();

}  // namespace inquest

#pragma once

#include <cstdint>

namespace llvm::pdb {
class NativeSession;
}

namespace inquest {

// LLVM's lookups by address trust section numbers and the links between records, and crash or loop on bad ones.
// These functions throw if either is invalid.

void check_pdb_tables(llvm::pdb::NativeSession& session);
void check_pdb_module(llvm::pdb::NativeSession& session, std::uint16_t module);

}  // namespace inquest

#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace llvm::pdb {
class NativeSession;
}

namespace inquest {

/// With link-time code generation (/GL), MSVC refers to a function that was inlined from another module by an index
/// into a table of imports. This names those inlined calls of one module, by LLVM's symbol id. A name is empty if the
/// tables do not give it.
std::map<std::uint32_t, std::string> name_foreign_inlinees(llvm::pdb::NativeSession& session, std::uint16_t module);

}  // namespace inquest

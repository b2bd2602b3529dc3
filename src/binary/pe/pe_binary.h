#pragma once

#include <memory>

#include "binary/binary.h"
#include "binary/pe/pdb_file.h"
#include "binary/pe/pe_file.h"

namespace inquest {

/// A Windows module, from its file, its PDB or both. The PDB must have been opened at the file's image base, or at 0.
std::shared_ptr<Binary> make_pe_binary(std::unique_ptr<PeFile> file, std::unique_ptr<PdbFile> pdb,
                                       const Architecture& architecture);

}  // namespace inquest

// The layouts are CrossScopeId, CrossScopeReferences and LocalIdAndGlobalIdPair, in Microsoft's cvinfo.h.

#include "binary/pe/pdb_inlinees.h"

#include <llvm/DebugInfo/CodeView/DebugCrossExSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugCrossImpSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>
#include <llvm/DebugInfo/PDB/Native/NativeSession.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>

#include "binary/llvm_support.h"

namespace inquest {
namespace {

namespace codeview = llvm::codeview;
namespace pdb = llvm::pdb;

constexpr std::uint32_t decorated = 0x80000000;

template <typename Table>
std::optional<Table> find_table(const pdb::ModuleDebugStreamRef& stream, codeview::DebugSubsectionKind kind) {
  for (const codeview::DebugSubsectionRecord& subsection : stream.subsections()) {
    if (subsection.kind() != kind) continue;
    Table table;
    check(table.initialize(llvm::BinaryStreamReader(subsection.getRecordData())));
    return table;
  }
  return std::nullopt;
}

/// The index in the IPI stream of an id that the module with this name exports.
std::optional<std::uint32_t> exported_id(pdb::NativeSession& session, llvm::StringRef name, std::uint32_t local_id) {
  const pdb::DbiModuleList& modules = checked(session.getPDBFile().getPDBDbiStream()).modules();
  for (std::uint32_t module = 0; module < modules.getModuleCount(); ++module) {
    const pdb::DbiModuleDescriptor descriptor = modules.getModuleDescriptor(module);
    if (!descriptor.getModuleName().equals_insensitive(name) ||
        descriptor.getModuleStreamIndex() >= session.getPDBFile().getNumStreams())
      continue;
    const pdb::ModuleDebugStreamRef stream = checked(session.getModuleDebugStream(module));
    const auto exports = find_table<codeview::DebugCrossModuleExportsSubsectionRef>(
        stream, codeview::DebugSubsectionKind::CrossScopeExports);
    if (!exports) continue;
    for (const codeview::CrossModuleExport& entry : *exports) {
      if (entry.Local == local_id) return entry.Global & ~decorated;
    }
  }
  return std::nullopt;
}

/// The reference has a row of the table of imports in bits 20 to 30, and a place in that row below them.
std::optional<std::uint32_t> resolve(pdb::NativeSession& session, const pdb::ModuleDebugStreamRef& stream,
                                     std::uint32_t reference) {
  const auto imports = find_table<codeview::DebugCrossModuleImportsSubsectionRef>(
      stream, codeview::DebugSubsectionKind::CrossScopeImports);
  if (!imports) return std::nullopt;
  std::uint32_t row = (reference & ~decorated) >> 20;
  const std::uint32_t place = reference & 0xfffff;
  for (const codeview::CrossModuleImportItem& item : *imports) {
    if (row-- > 0) continue;
    if (place >= item.Imports.size()) break;
    const pdb::PDBStringTable& strings = checked(session.getPDBFile().getStringTable());
    return exported_id(session, checked(strings.getStringForID(item.Header->ModuleNameOffset)), item.Imports[place]);
  }
  return std::nullopt;
}

}  // namespace

std::map<std::uint32_t, std::string> name_foreign_inlinees(pdb::NativeSession& session, std::uint16_t module) {
  pdb::PDBFile& file = session.getPDBFile();
  std::map<std::uint32_t, std::string> names;
  if (checked(file.getPDBDbiStream()).modules().getModuleDescriptor(module).getModuleStreamIndex() ==
      pdb::kInvalidStreamIndex)
    return names;
  const pdb::ModuleDebugStreamRef stream = checked(session.getModuleDebugStream(module));
  const std::uint32_t ids_end = file.hasPDBIpiStream() ? checked(file.getPDBIpiStream()).TypeIndexEnd() : 0;
  pdb::SymbolCache& cache = session.getSymbolCache();
  const codeview::CVSymbolArray& symbols = stream.getSymbolArray();
  Address procedure = 0;
  for (auto record = symbols.begin(); record != symbols.end(); ++record) {
    if (record->kind() == codeview::S_GPROC32 || record->kind() == codeview::S_LPROC32) {
      const auto found = checked(codeview::SymbolDeserializer::deserializeAs<codeview::ProcSym>(*record));
      procedure = session.getVAFromSectOffset(found.Segment, found.CodeOffset);
    }
    if (record->kind() != codeview::S_INLINESITE) continue;
    auto site = checked(codeview::SymbolDeserializer::deserializeAs<codeview::InlineSiteSym>(*record));
    if (!site.Inlinee.isDecoratedItemId()) continue;
    // LLVM makes one symbol for each record's offset, so its later lookups return this one.
    std::string& name = names[cache.getOrCreateInlineSymbol(site, procedure, module, record.offset())];
    site.Inlinee = codeview::TypeIndex(resolve(session, stream, site.Inlinee.getIndex()).value_or(0));
    if (site.Inlinee.isSimple() || site.Inlinee.getIndex() >= ids_end) continue;
    // No record starts at an odd offset, so this second symbol serves only to get the name.
    name = cache.getNativeSymbolById(cache.getOrCreateInlineSymbol(site, procedure, module, record.offset() + 1))
               .getName();
  }
  return names;
}

}  // namespace inquest

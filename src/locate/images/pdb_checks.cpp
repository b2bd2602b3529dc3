#include "locate/images/pdb_checks.h"

#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/CodeView/SymbolRecordHelpers.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>
#include <llvm/DebugInfo/PDB/Native/NativeSession.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>
#include <llvm/Object/COFF.h>

#include "locate/images/llvm_support.h"

namespace inquest {
namespace {

namespace codeview = llvm::codeview;
namespace pdb = llvm::pdb;

class SectionNumbers final : public pdb::ISectionContribVisitor {
 public:
  explicit SectionNumbers(pdb::NativeSession& session)
      : count_(checked(session.getPDBFile().getPDBDbiStream()).getSectionHeaders().size()) {}

  void require(std::uint32_t section) const {
    if (section > count_) fail("it is damaged: it refers to section {} of {}", section, count_);
  }
  void visit(const pdb::SectionContrib& part) override {
    if (part.Size != 0) require(part.ISect);
  }
  void visit(const pdb::SectionContrib2& part) override { visit(part.Base); }

 private:
  std::uint32_t count_;
};

void check_scopes(const codeview::CVSymbolArray& symbols, const SectionNumbers& sections) {
  std::vector<std::uint64_t> ends;
  bool sound = true;
  for (auto record = symbols.begin(); sound && record != symbols.end(); ++record) {
    const codeview::SymbolKind kind = record->kind();
    if (kind == codeview::S_GPROC32 || kind == codeview::S_LPROC32) {
      sections.require(checked(codeview::SymbolDeserializer::deserializeAs<codeview::ProcSym>(*record)).Segment);
    } else if (kind == codeview::S_INLINESITE) {
      checked(codeview::SymbolDeserializer::deserializeAs<codeview::InlineSiteSym>(*record));
    }
    if (codeview::symbolOpensScope(kind)) {
      ends.push_back(ByteReader({record->content().data(), record->content().size()}, "a record").seek(4).read_word(4));
    } else if (!ends.empty() && record.offset() >= ends.back()) {
      sound = record.offset() == ends.back() && codeview::symbolEndsScope(kind);
      ends.pop_back();
    }
  }
  if (!sound || !ends.empty()) fail("it is damaged: a procedure's records do not end where it says");
}

}  // namespace

void check_pdb_tables(pdb::NativeSession& session) {
  pdb::PDBFile& file = session.getPDBFile();
  checked(file.getPDBTpiStream());
  checked(file.getPDBIpiStream());
  SectionNumbers sections(session);
  checked(file.getPDBDbiStream()).visitSectionContributions(sections);
}

void check_pdb_module(pdb::NativeSession& session, std::uint16_t module) {
  if (module >= checked(session.getPDBFile().getPDBDbiStream()).modules().getModuleCount()) {
    fail("it is damaged: it refers to a module that it does not hold");
  }
  auto stream = session.getModuleDebugStream(module);
  if (!stream) {
    // A module without debug information has no stream, and LLVM's lookups allow for that.
    llvm::consumeError(stream.takeError());
    return;
  }
  const SectionNumbers sections(session);
  check_scopes(stream->getSymbolArray(), sections);
  for (const codeview::DebugSubsectionRecord& subsection : stream->subsections()) {
    if (subsection.kind() != codeview::DebugSubsectionKind::Lines) continue;
    codeview::DebugLinesSubsectionRef lines;
    check(lines.initialize(llvm::BinaryStreamReader(subsection.getRecordData())));
    sections.require(lines.header()->RelocSegment);
  }
}

}  // namespace inquest

#include "binary/pe/pdb_checks.h"

#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/CodeView/SymbolRecordHelpers.h>
#include <llvm/DebugInfo/MSF/MappedBlockStream.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>
#include <llvm/DebugInfo/PDB/Native/NativeSession.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/RawConstants.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>
#include <llvm/Object/COFF.h>

#include "binary/llvm_support.h"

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

/// LLVM does not validate the size, slots or offsets of the named stream map (LLVM docs, "The PDB Info Stream").
void check_stream_names(pdb::PDBFile& file) {
  constexpr std::uint64_t header_size = 28, max_read = 16 << 20, max_slots = 1 << 20;
  const auto stream = checked(file.safelyCreateIndexedStream(pdb::StreamPDB));
  llvm::ArrayRef<std::uint8_t> bytes;
  if (!stream) fail("it is damaged: it has no information stream");
  check(stream->readBytes(0, std::min(stream->getLength(), max_read), bytes));
  ByteReader reader({bytes.data(), bytes.size()}, "its table of streams");
  const ByteView names = reader.take(reader.seek(header_size).read_word(4));
  const std::uint64_t count = reader.read_word(4);
  const std::uint64_t slots = reader.read_word(4);
  bool sound = slots <= max_slots && (count == 0 || (!names.empty() && names.back() == 0));
  // The bit vector of present slots, then that of deleted slots (LLVM docs, "The PDB Serialized Hash Table Format").
  for (int set = 0; set < 2; ++set) {
    const ByteView bits = reader.take(4 * reader.read_word(4));
    for (std::uint64_t slot = slots; sound && slot < 8 * bits.size(); ++slot)
      sound = (bits[slot / 8] >> slot % 8 & 1) == 0;
  }
  for (std::uint64_t i = 0; sound && i < count; ++i)
    sound = reader.read<std::array<std::uint32_t, 2>>()[0] < names.size();
  if (!sound) fail("it is damaged: its table of streams points outside itself");
}

void check_type_offsets(pdb::TpiStream& types) {
  std::uint32_t last = 0;
  for (const codeview::TypeIndexOffset& entry : types.getTypeIndexOffsets()) {
    const std::uint32_t index = entry.Type.getIndex();
    const bool is_held = index >= types.TypeIndexBegin() && index < types.TypeIndexEnd();
    if (!is_held || index <= last || entry.Offset >= types.typeArray().getUnderlyingStream().getLength())
      fail("it is damaged: its index of types is out of order");
    last = index;
  }
}

void check_scopes(const codeview::CVSymbolArray& symbols, const SectionNumbers& sections,
                  std::uint32_t function_ids_end) {
  std::vector<std::uint64_t> ends;
  bool sound = true;
  for (auto record = symbols.begin(); sound && record != symbols.end(); ++record) {
    const codeview::SymbolKind kind = record->kind();
    if (kind == codeview::S_GPROC32 || kind == codeview::S_LPROC32) {
      sections.require(checked(codeview::SymbolDeserializer::deserializeAs<codeview::ProcSym>(*record)).Segment);
    } else if (kind == codeview::S_INLINESITE) {
      const auto site = checked(codeview::SymbolDeserializer::deserializeAs<codeview::InlineSiteSym>(*record));
      if (site.Inlinee.isSimple() || (site.Inlinee.getIndex() >= function_ids_end && !site.Inlinee.isDecoratedItemId()))
        fail("it is damaged: an inlined call names no function");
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
  check_stream_names(file);
  check_type_offsets(checked(file.getPDBTpiStream()));
  // Visual C++ 2010 and older write no IPI stream.
  if (file.hasPDBIpiStream()) check_type_offsets(checked(file.getPDBIpiStream()));
  SectionNumbers sections(session);
  checked(file.getPDBDbiStream()).visitSectionContributions(sections);
}

void check_pdb_module(pdb::NativeSession& session, std::uint16_t module) {
  pdb::PDBFile& file = session.getPDBFile();
  const pdb::DbiModuleList& modules = checked(file.getPDBDbiStream()).modules();
  if (module >= modules.getModuleCount()) fail("it is damaged: it refers to a module that it does not hold");
  const std::uint16_t index = modules.getModuleDescriptor(module).getModuleStreamIndex();
  if (index == pdb::kInvalidStreamIndex) return;  // It was built without debug information.
  if (index >= file.getNumStreams()) fail("it is damaged: it refers to a stream that it does not hold");
  const pdb::ModuleDebugStreamRef stream = checked(session.getModuleDebugStream(module));
  const SectionNumbers sections(session);
  check_scopes(stream.getSymbolArray(), sections,
               file.hasPDBIpiStream() ? checked(file.getPDBIpiStream()).TypeIndexEnd() : UINT32_MAX);
  for (const codeview::DebugSubsectionRecord& subsection : stream.subsections()) {
    if (subsection.kind() != codeview::DebugSubsectionKind::Lines) continue;
    codeview::DebugLinesSubsectionRef lines;
    check(lines.initialize(llvm::BinaryStreamReader(subsection.getRecordData())));
    sections.require(lines.header()->RelocSegment);
  }
}

}  // namespace inquest

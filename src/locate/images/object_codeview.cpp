#include <algorithm>
#include <array>

#include "locate/images/object_lines.h"

namespace inquest {
namespace {

// DEBUG_S_SUBSECTION_TYPE, CV_DebugSLinesHeader_t and CV_Line_t are in Microsoft's cvinfo.h.
enum Subsection : std::uint8_t { line_table = 0xf2, string_table = 0xf3, file_checksums = 0xf4 };

class CodeViewLines final : public ObjectLines {
 public:
  explicit CodeViewLines(const std::vector<CodeViewSection>& sections) {
    for (const CodeViewSection& section : sections) {
      ByteReader reader(section.bytes, ".debug$S");
      for (reader.take(4); reader.remaining() >= 8; reader.take(std::min(-reader.position() % 4, reader.remaining()))) {
        const auto [kind, size] = reader.read<std::array<std::uint32_t, 2>>();
        const auto target = section.targets.find(reader.position());
        const ByteView content = reader.take(size);
        if (kind == string_table) strings_ = content;
        if (kind == file_checksums) files_ = content;
        if (kind == line_table && target != section.targets.end())
          read_table({content, "a line table"}, target->second);
      }
    }
  }

  std::vector<SourcePlace> at(std::size_t section, std::uint64_t offset) override {
    const auto next = rows_.upper_bound({section, offset});
    if (next == rows_.begin()) return {};
    const auto row = std::prev(next);
    if (row->first.first != section || row->second.line == 0) return {};
    const std::uint64_t name = ByteReader(files_, "the file table").seek(row->second.file).read_word(4);
    return {{"", std::string(ByteReader(strings_, "the string table").seek(name).read_string()), row->second.line}};
  }

 private:
  struct Row {
    std::uint32_t file = 0;
    int line = 0;
  };

  void read_table(ByteReader table, CodeViewSection::Place routine) {
    constexpr std::uint32_t line_mask = 0xffffff, first_reserved_line = 0xf00f00, block_header_size = 12;
    const auto [addend, section_and_flags, code_size] = table.read<std::array<std::uint32_t, 3>>();
    const std::uint64_t start = routine.offset + addend;
    rows_.try_emplace({routine.section, start + code_size});
    while (table.remaining() > 0) {
      const auto [file, count, size] = table.read<std::array<std::uint32_t, 3>>();
      ByteReader block(table.take(size - block_header_size), "a block of lines");
      for (std::uint32_t i = 0; i < count; ++i) {
        const auto [offset, flags] = block.read<std::array<std::uint32_t, 2>>();
        const std::uint32_t line = flags & line_mask;
        rows_[{routine.section, start + offset}] = {file, line < first_reserved_line ? static_cast<int>(line) : 0};
      }
    }
  }

  std::map<std::pair<std::size_t, std::uint64_t>, Row> rows_;
  ByteView strings_;
  ByteView files_;
};

}  // namespace

std::unique_ptr<ObjectLines> read_codeview_lines(const std::vector<CodeViewSection>& sections) {
  return std::make_unique<CodeViewLines>(sections);
}

}  // namespace inquest

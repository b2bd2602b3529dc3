#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/dwarf/dwarf_index.h"
#include "locate/images/object_lines.h"

namespace inquest {
namespace {

int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
  return -1;
}

constexpr Dwfl_Callbacks offline_callbacks{.find_debuginfo = find_no_debug_file,
                                           .section_address = dwfl_offline_section_address};

class DwarfLines final : public ObjectLines {
 public:
  explicit DwarfLines(ByteView object) {
    // libdwfl applies the relocations, but reads only from a descriptor, which an archive's member does not have.
    const File copy = File::temporary();
    copy.write(object);
    Dwfl_Module* module = dwfl_report_offline(session_.get(), "object", "object", dup(copy.descriptor()));
    dwfl_report_end(session_.get(), nullptr, nullptr);
    Dwarf_Addr bias = 0;
    if (Dwarf* dwarf = dwfl_module_getdwarf(module, &bias)) {
      elf_ = dwfl_module_getelf(module, &bias);
      index_.emplace(dwarf);
    }
  }

  std::vector<SourcePlace> at(std::size_t section, std::uint64_t offset) override {
    std::vector<SourcePlace> places;
    GElf_Shdr header;
    if (!index_ || gelf_getshdr(elf_getscn(elf_, section), &header) == nullptr) return places;
    for (const SourceFrame& frame : index_->describe(header.sh_addr + offset, "")) {
      places.push_back({frame.function, frame.file, frame.line});
    }
    return places;
  }

 private:
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{dwfl_begin(&offline_callbacks), dwfl_end};
  Elf* elf_ = nullptr;
  std::optional<DwarfIndex> index_;
};

}  // namespace

std::unique_ptr<ObjectLines> read_dwarf_lines(ByteView object) {
  return std::make_unique<DwarfLines>(object);
}

}  // namespace inquest

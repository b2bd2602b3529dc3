#include "binary/elf/elf_file.h"

#include <algorithm>

#include "binary/elf/elf_headers.h"
#include "binary/elf/elf_notes.h"

namespace inquest {

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  auto file = File::open_regular(path);
  return file ? open(std::move(*file), path, {}) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::open(File file, std::string path, std::string recorded_path) {
  elf_version(EV_CURRENT);
  auto result = std::make_unique<ElfFile>();
  result->path_ = std::move(path);
  result->recorded_path_ = std::move(recorded_path);
  result->file_ = std::move(file);
  result->elf_ = elf_begin(result->file_.descriptor(), ELF_C_READ_MMAP, nullptr);
  return result->read_headers() ? std::move(result) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_image(Bytes image) {
  elf_version(EV_CURRENT);
  auto result = std::make_unique<ElfFile>();
  result->image_ = std::move(image);
  result->elf_ = elf_memory(reinterpret_cast<char*>(result->image_.data()), result->image_.size());
  return result->read_headers() ? std::move(result) : nullptr;
}

ElfFile::~ElfFile() {
  elf_end(elf_);
}

bool ElfFile::read_headers() {
  if (elf_kind(elf_) != ELF_K_ELF || gelf_getehdr(elf_, &header_) == nullptr || header_.e_type == ET_CORE) return false;
  std::size_t size = 0;
  const char* raw = elf_rawfile(elf_, &size);
  if (raw == nullptr) return false;
  bytes_ = as_bytes({raw, size});

  std::size_t count = 0;
  elf_getphdrnum(elf_, &count);
  GElf_Phdr segment;
  for (std::size_t i = 0; i < count && gelf_getphdr(elf_, static_cast<int>(i), &segment) != nullptr; ++i) {
    segments_.push_back(segment);
  }
  std::size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  for (Elf_Scn* handle = elf_nextscn(elf_, nullptr); handle != nullptr; handle = elf_nextscn(elf_, handle)) {
    GElf_Shdr section;
    if (gelf_getshdr(handle, &section) == nullptr) break;
    const char* name = elf_strptr(elf_, names, section.sh_name);
    sections_.push_back({name != nullptr ? name : "", handle, section});
  }

  BuildNotes notes;
  for (const NamedSection& section : sections_) {
    if (section.header.sh_type == SHT_NOTE) notes.read(content(&section), section.header.sh_addralign);
  }
  for (const GElf_Phdr& note : segments_) {
    if (note.p_type == PT_NOTE && sections_.empty()) notes.read(slice(note.p_offset, note.p_filesz), note.p_align);
  }
  build_id_ = notes.build_id;
  return true;
}

ByteView ElfFile::slice(std::uint64_t offset, std::uint64_t size) const {
  return saturating_add(offset, size) <= bytes_.size() ? bytes_.subspan(offset, size) : ByteView();
}

const ElfFile::NamedSection* ElfFile::find_section(std::string_view name) const {
  for (const NamedSection& section : sections_) {
    if (section.name == name) return &section;
  }
  return nullptr;
}

ByteView ElfFile::content(const NamedSection* section) const {
  if (section == nullptr || section->header.sh_type == SHT_NOBITS) return {};
  return slice(section->header.sh_offset, section->header.sh_size);
}

std::vector<Section> ElfFile::loaded_sections() const {
  std::vector<Section> loaded;
  for (const NamedSection& section : sections_) {
    const GElf_Shdr& h = section.header;
    if ((h.sh_flags & SHF_ALLOC) == 0 || (h.sh_flags & SHF_TLS) != 0 || h.sh_size == 0) continue;
    loaded.push_back({{h.sh_addr, saturating_add(h.sh_addr, h.sh_size)},
                      content(&section),
                      (h.sh_flags & SHF_EXECINSTR) != 0,
                      (h.sh_flags & SHF_WRITE) != 0});
  }
  for (const GElf_Phdr& s : segments_) {
    if (s.p_type != PT_LOAD || !sections_.empty()) continue;
    loaded.push_back({{s.p_vaddr, saturating_add(s.p_vaddr, s.p_filesz)},
                      slice(s.p_offset, s.p_filesz),
                      (s.p_flags & PF_X) != 0,
                      (s.p_flags & PF_W) != 0});
  }
  std::sort(loaded.begin(), loaded.end(), [](const Section& a, const Section& b) { return a.start < b.start; });
  return loaded;
}

Address ElfFile::link_base() const {
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD) return segment.p_vaddr & ~page_mask;
  }
  return 0;
}

std::string ElfFile::soname() const {
  const NamedSection* dynamic = find_section(".dynamic");
  Elf_Data* data = dynamic != nullptr ? elf_getdata(dynamic->handle, nullptr) : nullptr;
  GElf_Dyn entry;
  for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    const char* name = entry.d_tag == DT_SONAME ? elf_strptr(elf_, dynamic->header.sh_link, entry.d_un.d_val) : nullptr;
    if (name != nullptr) return name;
  }
  return {};
}

bool ElfFile::is_offset_table(Address address) const {
  return std::ranges::any_of(sections_, [&](const NamedSection& section) {
    return section.name.starts_with(".got") && address - section.header.sh_addr < section.header.sh_size;
  });
}

std::string ElfFile::import_at(Address slot) const {
  const NamedSection* symbols = find_section(".dynsym");
  if (symbols == nullptr || !is_offset_table(slot)) return {};
  for (const std::string_view name : {".rela.plt", ".rela.dyn"}) {
    const NamedSection* table = find_section(name);
    Elf_Data* entries = table != nullptr ? elf_getdata(table->handle, nullptr) : nullptr;
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(entries, i, &entry) != nullptr; ++i) {
      if (entry.r_offset != slot || gelf_getsym(elf_getdata(symbols->handle, nullptr),
                                                static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) == nullptr)
        continue;
      const char* imported = elf_strptr(elf_, symbols->header.sh_link, symbol.st_name);
      return imported != nullptr ? imported : "";
    }
  }
  return {};
}

bool ElfFile::has_dwarf() const {
  return !content(find_section(".debug_info")).empty() || !content(find_section(".zdebug_info")).empty();
}

int ElfFile::richness() const {
  if (has_dwarf()) return 2;
  return content(find_section(".symtab")).empty() ? 0 : 1;
}

bool ElfFile::is_cut_short() const {
  return saturating_add(header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize) > bytes_.size();
}

bool ElfFile::has_code() const {
  const std::vector<Section> loaded = loaded_sections();
  return std::any_of(loaded.begin(), loaded.end(), [](const Section& s) { return s.executable && !s.bytes.empty(); });
}

}  // namespace inquest

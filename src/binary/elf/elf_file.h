#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "binary/binary.h"

namespace inquest {

/// One ELF file's headers and sections.
class ElfFile {
 public:
  struct NamedSection {
    std::string_view name;
    Elf_Scn* handle;
    GElf_Shdr header;
  };

  /// Null unless the path is a regular file that holds an ELF program, library, object or debug file.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  /// `recorded_path` is its path inside another root, if it was found in one.
  static std::unique_ptr<ElfFile> open(File file, std::string path, std::string recorded_path);
  static std::unique_ptr<ElfFile> from_image(Bytes image);

  ElfFile() = default;
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* handle() const { return elf_; }
  /// It is not open for a file that was made from an image.
  const File& file() const { return file_; }
  const GElf_Ehdr& header() const { return header_; }
  const std::string& path() const { return path_; }
  const std::string& recorded_path() const { return recorded_path_; }
  const std::string& build_id() const { return build_id_; }
  ByteView bytes() const { return bytes_; }
  const std::vector<NamedSection>& named_sections() const { return sections_; }

  const std::vector<GElf_Phdr>& segments() const { return segments_; }
  const NamedSection* find_section(std::string_view name) const;
  /// Empty if the section takes no room in the file, or lies outside it.
  ByteView content(const NamedSection* section) const;
  /// The sections that are loaded into memory, sorted by address.
  std::vector<Section> loaded_sections() const;
  Address link_base() const;
  std::string soname() const;
  bool is_offset_table(Address address) const;
  /// As `Binary::import_at`, but mangled.
  std::string import_at(Address slot) const;
  bool has_dwarf() const;
  /// 2 with DWARF, else 1 with a full symbol table, else 0.
  int richness() const;
  bool is_cut_short() const;
  /// False for a separate debug file.
  bool has_code() const;

 private:
  bool read_headers();
  ByteView slice(std::uint64_t offset, std::uint64_t size) const;

  std::string path_;
  std::string recorded_path_;
  File file_;
  Bytes image_;
  Elf* elf_ = nullptr;
  GElf_Ehdr header_{};
  ByteView bytes_;
  std::vector<GElf_Phdr> segments_;
  std::vector<NamedSection> sections_;
  std::string build_id_;
};

}  // namespace inquest

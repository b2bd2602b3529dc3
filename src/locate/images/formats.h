#pragma once

#include "base/file.h"
#include "locate/images/code_image.h"

namespace inquest {

/// Symbols and relocations can share one name in the file, but each gets a copy in memory. The copies may total this
/// many times the file's size.
constexpr std::size_t max_name_expansion = 100;

using SharedMapping = std::shared_ptr<const MappedFile>;

/// Keeps no descriptor open, so that a folder may hold more files than the process's limit on descriptors.
SharedMapping map_file(const std::string& path);

std::unique_ptr<CodeImage> open_elf(const std::string& path, const SharedMapping& mapping,
                                    std::shared_ptr<FileSearch> search);
std::unique_ptr<CodeImage> open_pe(const std::string& path, const SharedMapping& mapping,
                                   std::span<const std::string> debug_files);
/// An ELF or COFF object, or an archive of them.
void open_objects(const std::string& path, const SharedMapping& mapping, CodeImages& images);
/// `text` is UTF-8.
std::unique_ptr<CodeImage> read_listing(std::string_view text);

}  // namespace inquest

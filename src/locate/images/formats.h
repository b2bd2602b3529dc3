#pragma once

#include "base/file.h"
#include "locate/images/code_image.h"

namespace inquest {

/// Each symbol and each relocation has a copy of its name, of which a file holds only one.
constexpr std::size_t max_name_expansion = 100;

using SharedMapping = std::shared_ptr<const MappedFile>;

/// Holds no descriptor, so that a folder may have more files than a process can keep open.
SharedMapping map_file(const std::string& path);

std::unique_ptr<CodeImage> open_elf(const std::string& path, SharedMapping mapping);
std::unique_ptr<CodeImage> open_pe(const std::string& path, SharedMapping mapping,
                                   std::span<const std::string> debug_files);
/// An ELF or COFF object, or an archive of them.
void open_objects(const std::string& path, const SharedMapping& mapping, CodeImages& images);
/// `text` is UTF-8.
std::unique_ptr<CodeImage> read_listing(std::string_view text);

}  // namespace inquest

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "locate/search/hits.h"
#include "locate/searched_files.h"
#include "model/results.h"

namespace inquest {

/// Whether a file's name is that of a module, as a log gives it: "libz.so.1" is libz.so.1.2.13, and "app" is App.exe.
bool is_file_of_module(std::string_view path, std::string_view module);

/// Whether the image has the kernel's address at `address`. False if the place is not from a kernel.
bool has_kernel_address(const CodeImage& image, const PastedAddress& place, Address address);

struct AddressHit {
  Hit hit;
  std::vector<std::string> notes;
  /// Something shows that this is not the build that ran, so the hit is no match.
  bool is_contradicted = false;
};

/// Where the place is in each file that it may mean. `are_chosen` says that the files were found by its module's name.
/// A warning says why a file has no hit.
std::vector<AddressHit> find_address(const PastedAddress& place, SearchedFiles& files, bool are_chosen,
                                     Warnings& warnings);

}  // namespace inquest

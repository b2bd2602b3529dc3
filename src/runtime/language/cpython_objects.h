#pragma once

#include <map>
#include <string>

#include "dump/process_image.h"
#include "runtime/language/cpython_layout.h"

namespace inquest {

/// A pthread_t is the address of the thread's control block, which is at most this far below its thread pointer.
constexpr std::uint64_t max_pthread_size = 4096;

/// Reads the objects of a CPython process.
class CPythonObjects {
 public:
  CPythonObjects(ProcessImage& image, const CPythonLayout& layout) : image_(image), layout_(layout) {}

  Address field(Address object, std::uint64_t offset) {
    return object != 0 ? image_.word(object + offset).value_or(0) : 0;
  }
  /// Empty unless it is a compact string, as names are.
  std::string text_of(Address object);
  /// Empty if the address holds no object.
  const std::string& type_name(Address object);
  /// Where the members of an object of a type written in C start.
  std::uint64_t header_size() const { return layout_.object_type + 8; }
  /// The name of a threading.Thread; empty if it is not found.
  std::string name_of_thread(Address object);

 private:
  std::string name_among(Address values, std::uint64_t stride);

  ProcessImage& image_;
  CPythonLayout layout_;
  std::map<Address, std::string> type_names_;
};

}  // namespace inquest

#pragma once

#include <set>
#include "values/datum.h"

namespace inquest {

/// Gives a value as gdb would print it, with one level of struct. library_values.cpp has the standard C++ types.
class ValuePrinter {
 public:
  /// No string is read from `private_strings`, except the arguments of the command line.
  ValuePrinter(ProcessImage& image, Range private_strings) : image_(image), private_strings_(private_strings) {}

  /// Nothing if the value is lost.
  std::optional<std::string> text(const Datum& datum);
  /// The struct that a pointer points to. Empty for any other value, if the dump lacks it, or if it was given before.
  std::string target_text(const Datum& pointer);

 private:
  using Text = std::optional<std::string>;

  /// `levels` is how many levels of struct and array may still be opened.
  Text text_within(const Datum& datum, int levels);
  std::string part_text(const Datum& datum, int levels);
  std::string address_text(Address address);
  /// `length` is in bytes; without it, the string ends at a NUL.
  std::string string_at(Address address, std::optional<std::uint64_t> length);
  Text pointer_text(const Datum& pointer, int levels);
  Text array_text(const Datum& array, int levels);
  std::string members_text(const Datum& object, int levels);

  // These give nothing for a type that they do not know.
  Text library_text(const Datum& object, int levels);
  Text string_text(const Datum& string);
  Text smart_pointer_text(const Datum& pointer, std::string_view name);
  Text container_text(const Datum& container, std::string_view name);

  ProcessImage& image_;
  Range private_strings_;
  std::set<std::pair<Address, std::string_view>> targets_given_;
  std::uint64_t kept_ = 0;
  /// How many more members and elements the current value may show.
  int parts_left_ = 0;
};

}  // namespace inquest

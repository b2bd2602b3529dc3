#pragma once

#include <string>
#include <vector>

#include "code/function_code.h"

namespace inquest {

/// The string constants that the code loads on its way to a call, read from the instructions.
struct CallTexts {
  /// The call's own arguments, in order.
  std::vector<std::string> arguments;
  /// Those of the calls just before it, with no branch between, such as the fprintf before an abort.
  std::vector<std::string> earlier;
  /// The targets of those earlier calls.
  std::vector<Address> earlier_callees;
  /// The call's first argument, if it is a constant of any kind.
  std::optional<Address> first_argument;
};

CallTexts texts_of_call(ProcessImage& image, const Instruction& call);

/// Every string constant that the code refers to, in the order of the code.
std::vector<std::string> texts_in(ProcessImage& image, std::span<const FunctionCode> parts);

/// The longest start of `text`, in whole words, that a module has among its constants.
std::string constant_prefix(ProcessImage& image, Address in_module, std::string_view text);

/// Whether the bytes could be a message: printable ASCII or UTF-8, and white space.
bool is_printable(std::string_view text);

}  // namespace inquest

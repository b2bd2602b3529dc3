#include "locate/routine_names.h"

#include "base/text.h"
#include "binary/pe/routine_name.h"
#include "signature/function_name.h"

namespace inquest {

std::string comparable_name(std::string_view name) {
  for (const std::string_view suffix : {"@plt", "@got.plt", "@got[plt]"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  std::string plain;
  int depth = 0;
  for (const char c : bare_name(public_name(routine_name(name, false)))) {
    if (c == '<') ++depth;
    if (depth == 0 && (is_letter(c) || is_digit(c))) plain += c;
    if (c == '>' && depth > 0) --depth;
  }
  return plain;
}

}  // namespace inquest

#include "binary/pe/routine_name.h"

#include "binary/demangle.h"

namespace inquest {

std::string routine_name(std::string_view symbol, bool has_c_decoration) {
  if (!symbol.starts_with('?')) {
    if (has_c_decoration && (symbol.starts_with('_') || symbol.starts_with('@'))) symbol.remove_prefix(1);
    return demangle(symbol);
  }
  std::string name = demangle(symbol);
  int depth = 0;
  for (std::size_t at = name.rfind(')') + 1; at-- > 0;) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace inquest

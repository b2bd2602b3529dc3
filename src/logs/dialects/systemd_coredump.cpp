// systemd-coredump, in the journal or through coredumpctl.
//
//   Stack trace of thread 7:
//   #0  0x00007f0000001234 raise (libc.so.6 + 0x3c)

#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  return text.skip("Stack trace of thread ") ? std::optional(ThreadHeader{text.number()}) : std::nullopt;
}

std::optional<Marker> parse_marker(std::string_view line) {
  return new_listing_at(line, {"Message: Process "});
}

bool claims_numbered(const NumberedLine& line) {
  std::string_view name = line.after_address();
  if (!line.has_address() || line.has_frame_word) return false;
  const std::string_view module = cut_last(name, " (");
  if (module.empty() || contains(line.after_address(), " - ")) return false;
  if (contains(module, " + 0x")) return true;
  // Old versions print no offset, and the pager ends a truncated line with ">".
  return name.find_first_of("<(") == std::string_view::npos && module.find_first_of("()>") == module.size() - 1;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  Frame frame{.address = start.address()};
  if (!frame.address || !start.skip_spaces()) return std::nullopt;
  std::string_view name = start.rest();
  std::string_view module = cut_last(name, " (");
  if (module.empty() || !could_be_symbol_name(name)) return std::nullopt;
  module.remove_suffix(1);
  frame.module_offset = parse_hex(cut_last(module, " + ")).value_or(0);
  if (module != "n/a") frame.module = base_name(module);
  set_function(frame, name);
  return ParsedFrame{std::move(frame)};
}

}  // namespace

extern const Dialect systemd_coredump = {
    .name = "systemd-coredump",
    // `coredumpctl gdb` prints these stacks, and then starts gdb on the same core.
    .is_summary = true,
    .initials = "MS",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects

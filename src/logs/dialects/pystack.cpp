// pystack.
//
//   Traceback for thread 31599 (python3) [Has the GIL] (most recent call last):
//       (Python) File "/srv/fit.py", line 4, in load
//           lock.acquire()
//       (C) File "./nptl/futex-internal.c", line 57, in __futex_wait (inlined) (/usr/lib/libc.so.6)

#include "logs/crash_draft.h"
#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  const auto id = text.skip("Traceback for thread ") ? text.number() : std::nullopt;
  if (!id) return std::nullopt;
  return ThreadHeader{id, text.skip(" (") ? text.rest().substr(0, text.rest().find(") [")) : ""};
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  const bool is_native = text.skip("(C) ");
  auto parsed = is_native || text.skip("(Python) ") ? take_python_position(text) : std::nullopt;
  if (!parsed || !text.skip(", in ")) return std::nullopt;
  Frame& frame = parsed->frame;
  std::string_view name = text.rest();
  if (is_native) {
    frame.language = Language::native;
    if (frame.file == "???") frame.file.clear();
    if (std::string_view path = name.ends_with(')') ? cut_last(name, " (") : ""; cut_ending(path, ")"))
      set_module(*parsed, path);
    frame.inlined = cut_ending(name, " (inlined)");
  }
  set_function(frame, name);
  return parsed;
}

}  // namespace

extern const Dialect pystack = {
    .name = "pystack",
    .is_outermost_first = true,
    .initials = "T",
    .parse_header = parse_header,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects

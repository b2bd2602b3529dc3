// What libstdc++ and libc++ print before they abort.
//
//   terminate called after throwing an instance of 'std::out_of_range'
//     what():  map::at
//   libc++abi: terminating due to uncaught exception of type std::out_of_range: map::at
//   /usr/include/c++/v1/vector:1443: assertion __n < size() failed: vector[] index out of bounds

#include <utility>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

void set_exception(std::string_view type, std::string_view what, CrashDraft& crash) {
  crash.set_cause(type == "std::bad_alloc" ? mechanisms::out_of_memory : mechanisms::uncaught_exception,
                  what.empty() || what == type ? std::string(type) : fmt::format("{}: {}", type, what));
  crash.check = crash.mechanism == mechanisms::out_of_memory ? "" : type;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with(": assertion ")) {
    const std::string_view position = cut_last_word(before);
    if (!contains(position, "/c++/") || !contains(text, " failed: ") || !crash.set_place(position)) return std::nullopt;
    crash.set_cause(mechanisms::assertion, fmt::format("{}{}", position, text));
    crash.check = between(text.substr(0, text.find(" failed: ") + 1), "assertion ", ' ');
    return CrashPart::cause;
  }
  if (is_mid_sentence(before)) return std::nullopt;
  if (Scanner rest(text); rest.skip("terminate called after throwing an instance of '")) {
    set_exception(rest.rest().substr(0, rest.rest().rfind('\'')), "", crash);
    crash.section = "what";
  } else if (rest.skip("libc++abi") && rest.skip_past("uncaught exception of type ")) {
    const std::size_t end = std::min(rest.rest().find(": "), rest.rest().size());
    set_exception(rest.rest().substr(0, end), trim(rest.rest().substr(std::min(end + 1, rest.rest().size()))), crash);
  } else if (text == "terminate called without an active exception" || text == "pure virtual method called") {
    crash.set_cause(mechanisms::abort, text);
    crash.section = text;
  } else {
    return std::nullopt;
  }
  return CrashPart::cause;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (const auto what = field(line, "what():"); what && crash.section == "what") {
    set_exception(std::string(crash.message), *what, crash);
    crash.section.clear();
    return true;
  }
  return line.starts_with("terminate called recursively") ||
         (line.starts_with("terminate called without") && std::exchange(crash.section, "").starts_with("pure"));
}

}  // namespace

extern const Dialect cxx_runtime = {
    .name = "the C++ library",
    .crash_phrases = "terminate called |libc++abi|pure virtual method called|: assertion ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects

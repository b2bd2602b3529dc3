#include "stacks/saved.h"

#include <nlohmann/json.hpp>

#include "base/scanner.h"
#include "base/unicode.h"

namespace inquest {
namespace {

using Json = nlohmann::json;

// Records are arrays, to keep them small. A field may be added at the end of one without a new version.
constexpr int format_version = 1;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename T>
std::optional<T> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

template <typename Enum>
Enum enum_up_to(const Json& json, Enum last) {
  if (json.get<std::uint64_t>() > static_cast<std::uint64_t>(last))
    fail("the saved stacks hold an unknown kind of wait");
  return json.get<Enum>();
}

Json save_process(const Census& census, const CensusProcess& process) {
  Json frames = Json::array();
  Json stacks = Json::array();
  Json threads = Json::array();
  Json waits = Json::array();
  std::unordered_map<FrameId, std::size_t> frame_numbers;
  std::unordered_map<StackId, std::size_t> stack_numbers;
  for (const CensusThread& thread : process.threads) {
    if (stack_numbers.try_emplace(thread.stack, stacks.size()).second) {
      Json& stack = stacks.emplace_back(Json::array());
      for (const FrameId id : census.stack(thread.stack)) {
        const auto& [f, offset, plain_name] = census.frame(id);
        if (frame_numbers.try_emplace(id, frames.size()).second) {
          frames.push_back(
              {or_null(f.address), f.function, f.module, f.module_offset, f.file, f.line, f.inlined, offset});
        }
        stack.push_back(frame_numbers[id]);
      }
    }
    threads.push_back({or_null(thread.id), stack_numbers[thread.stack], census.text(thread.name),
                       census.text(thread.incomplete), or_null(thread.stuck)});
  }
  for (const Wait& w : process.waits)
    waits.push_back({w.thread, w.kind, w.address, w.name, w.holder, w.owner, w.timed, w.site});
  const Source& source = process.source;
  return {{"label", source.label}, {"host", source.host}, {"rank", or_null(source.rank)},
          {"frames", frames},      {"stacks", stacks},    {"threads", threads},
          {"waits", waits}};
}

CensusProcess load(const Json& json, Census& census) {
  std::vector<FrameId> frames;
  for (const Json& f : json.at("frames")) {
    frames.push_back(census.add_frame({.address = unless_null<Address>(f.at(0)),
                                       .module = f.at(2),
                                       .module_offset = f.at(3),
                                       .function = f.at(1),
                                       .file = f.at(4),
                                       .line = f.at(5),
                                       .inlined = f.at(6)},
                                      f.at(7)));
  }
  std::vector<StackId> stacks;
  for (const Json& numbers : json.at("stacks")) {
    std::vector<FrameId> stack;
    for (const Json& number : numbers) stack.push_back(frames.at(number));
    stacks.push_back(census.add_stack(stack));
  }
  CensusProcess process{
      {.label = json.at("label"), .host = json.at("host"), .rank = unless_null<std::int64_t>(json.at("rank"))}};
  for (const Json& t : json.at("threads")) {
    process.threads.push_back({unless_null<ThreadId>(t.at(0)), stacks.at(t.at(1)),
                               census.add_text(t.at(2).get<std::string>()), census.add_text(t.at(3).get<std::string>()),
                               unless_null<bool>(t.at(4))});
  }
  for (const Json& w : json.at("waits")) {
    process.waits.push_back({w.at(0), enum_up_to(w.at(1), Wait::Kind::join), w.at(2), w.at(3),
                             enum_up_to(w.at(4), Wait::Holder::not_shown), w.at(5), w.at(6), w.at(7)});
  }
  return process;
}

}  // namespace

std::string save_census(const Census& census) {
  std::string lines;
  for (const CensusProcess& process : census.processes) {
    lines += fmt::format("{}{} {}\n", saved_mark, format_version,
                         save_process(census, process).dump(-1, ' ', true, Json::error_handler_t::replace));
  }
  return lines;
}

CensusProcess load_process(std::string_view line, Census& census) {
  Scanner text(line.substr(saved_mark.size()));
  if (text.number() != format_version) fail("the stacks were saved by a newer inquest; upgrade this one");
  constexpr int max_depth = 8;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_depth) fail("the saved stacks are nested too deeply");
    return true;
  };
  try {
    return load(Json::parse(text.rest(), limit_depth), census);
  } catch (const std::exception&) {
    fail(
        "a line of saved stacks is damaged or cut short; if a launcher joined several outputs, save to one file for "
        "each");
  }
}

}  // namespace inquest

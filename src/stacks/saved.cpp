#include "stacks/saved.h"

#include <nlohmann/json.hpp>

#include "base/scanner.h"
#include "base/unicode.h"

namespace inquest {
namespace {

using Json = nlohmann::json;

// Records are arrays, to keep them small. A field may be added at the end of one without a new version.
constexpr int format_version = 1;
constexpr int max_depth = 8;
constexpr std::size_t max_values = 4'000'000;
constexpr std::uint64_t max_expansion = 100;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

[[noreturn]] void fail_as_damaged() {
  fail(
      "a line of saved stacks is damaged or cut short; if a launcher joined several outputs, save to one file for "
      "each");
}

/// The library would convert any number, even one that does not fit.
template <typename T>
T integer(const Json& json) {
  if (json.is_number_float()) fail_as_damaged();
  return json.get<T>();
}

template <typename T>
std::optional<T> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(integer<T>(json));
}

/// A parsed value takes many times its text, so they are counted first.
void check_limits(std::string_view json) {
  int depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > max_depth) fail("the saved stacks are nested too deeply");
    if ((c == ',' || c == '[' || c == '{') && ++values > max_values)
      fail("a line of saved stacks holds more than the limit of {} values", with_commas(max_values));
  }
}

std::uint64_t expanded_size(const ThreadTable& table, StackId stack) {
  std::uint64_t size = 0;
  for (const FrameId id : table.stack(stack)) {
    const auto& [frame, offset, plain_name] = table.frame(id);
    size += sizeof frame + frame.function.size() + frame.module.size() + frame.file.size() + offset.size();
  }
  return size;
}

template <typename Enum>
Enum enum_up_to(const Json& json, Enum last) {
  if (integer<std::uint64_t>(json) > static_cast<std::uint64_t>(last))
    fail("the saved stacks hold an unknown kind of wait");
  return json.get<Enum>();
}

Json save_process(const ThreadTable& table, const ProcessRow& process) {
  Json frames = Json::array();
  Json stacks = Json::array();
  Json threads = Json::array();
  Json waits = Json::array();
  std::unordered_map<FrameId, std::size_t> frame_numbers;
  std::unordered_map<StackId, std::size_t> stack_numbers;
  for (const ThreadRow& thread : process.threads) {
    if (stack_numbers.try_emplace(thread.stack, stacks.size()).second) {
      Json& stack = stacks.emplace_back(Json::array());
      for (const FrameId id : table.stack(thread.stack)) {
        const auto& [f, offset, plain_name] = table.frame(id);
        if (frame_numbers.try_emplace(id, frames.size()).second) {
          frames.push_back(
              {or_null(f.address), f.function, f.module, f.module_offset, f.file, f.line, f.inlined, offset});
        }
        stack.push_back(frame_numbers[id]);
      }
    }
    threads.push_back({or_null(thread.id), stack_numbers[thread.stack], table.text(thread.name),
                       table.text(thread.incomplete), or_null(thread.stuck)});
  }
  for (const Wait& w : process.waits)
    waits.push_back({w.thread, w.kind, w.address, w.name, w.holder, w.owner, w.timed, w.site});
  const Source& source = process.source;
  return {{"label", source.label}, {"host", source.host}, {"rank", or_null(source.rank)},
          {"frames", frames},      {"stacks", stacks},    {"threads", threads},
          {"waits", waits}};
}

ProcessRow load_process(const Json& json, ThreadTable& table, std::uint64_t& allowance) {
  std::vector<FrameId> frames;
  for (const Json& f : json.at("frames")) {
    frames.push_back(table.add_frame({.address = unless_null<Address>(f.at(0)),
                                      .module = f.at(2),
                                      .module_offset = integer<Address>(f.at(3)),
                                      .function = f.at(1),
                                      .file = f.at(4),
                                      .line = integer<int>(f.at(5)),
                                      .inlined = f.at(6)},
                                     f.at(7)));
  }
  std::vector<StackId> stacks;
  for (const Json& numbers : json.at("stacks")) {
    std::vector<FrameId> stack;
    for (const Json& number : numbers) stack.push_back(frames.at(integer<std::size_t>(number)));
    const std::size_t known = table.stack_count();
    stacks.push_back(table.add_stack(stack));
    const std::uint64_t size = stacks.back() < known ? 0 : expanded_size(table, stacks.back());
    if (size > allowance) fail("the saved stacks expand to more than the limit of {} times their size", max_expansion);
    allowance -= size;
  }
  ProcessRow process{
      {.label = json.at("label"), .host = json.at("host"), .rank = unless_null<std::int64_t>(json.at("rank"))}};
  for (const Json& t : json.at("threads")) {
    process.threads.push_back({unless_null<ThreadId>(t.at(0)), stacks.at(integer<std::size_t>(t.at(1))),
                               table.add_text(t.at(2).get<std::string>()), table.add_text(t.at(3).get<std::string>()),
                               unless_null<bool>(t.at(4))});
  }
  for (const Json& w : json.at("waits")) {
    process.waits.push_back({integer<ThreadId>(w.at(0)), enum_up_to(w.at(1), Wait::Kind::join),
                             integer<Address>(w.at(2)), w.at(3), enum_up_to(w.at(4), Wait::Holder::not_shown),
                             integer<ThreadId>(w.at(5)), w.at(6), w.at(7)});
  }
  return process;
}

/// A saved line is read as a log's is, which would cut out whatever looks like the prompt of gdb's pager.
std::string without_pager_prompts(std::string_view json) {
  std::string safe;
  for (const char c : json) {
    if (c == '<' && safe.ends_with("Type ")) {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

}  // namespace

std::string save_census(const ThreadTable& table) {
  std::string lines;
  for (const ProcessRow& process : table.processes) {
    const std::string json = save_process(table, process).dump(-1, ' ', true, Json::error_handler_t::replace);
    lines += fmt::format("{}{} {}\n", saved_mark, format_version, without_pager_prompts(json));
  }
  return lines;
}

ProcessRow ProcessLoader::load(std::string_view line) {
  Scanner text(line.substr(saved_mark.size()));
  if (text.number() != format_version) fail("the stacks were saved by a newer inquest; upgrade this one");
  check_limits(text.rest());
  allowance_ += max_expansion * line.size();
  try {
    return load_process(Json::parse(text.rest()), table_, allowance_);
  } catch (const Json::exception&) {
    fail_as_damaged();
  } catch (const std::out_of_range&) {
    fail_as_damaged();
  }
}

}  // namespace inquest

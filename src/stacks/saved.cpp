#include "stacks/saved.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "base/scanner.h"
#include "base/text.h"
#include "codec/json_reader.h"
#include "codec/json_writer.h"

namespace inquest {
namespace {

// Records are arrays, to keep them small. A field may be added at the end of one without a new version.
constexpr int format_version = 1;
constexpr std::size_t max_depth = 8;
constexpr std::ptrdiff_t max_values = 4'000'000;
constexpr std::uint64_t max_expansion = 100;

/// Numbers the frames or stacks that one process uses, in order of first use.
struct Renumbering {
  std::vector<std::uint32_t> ids;
  std::unordered_map<std::uint32_t, std::int64_t> number_of;

  bool add(std::uint32_t id) {
    const bool is_new = number_of.try_emplace(id, std::ssize(ids)).second;
    if (is_new) ids.push_back(id);
    return is_new;
  }
};

/// An array with one record for each item.
template <typename Items, typename Write>
void write_records(JsonWriter& json, const Items& items, const Write& write_fields) {
  json.array(items, [&](const auto& item) { json.array(std::array{&item}, [&](auto* only) { write_fields(*only); }); });
}

/// An address of 2^63 or more is written as a negative number, which every version reads back correctly.
void write_address(JsonWriter& json, std::optional<Address> address) {
  address ? json.integer(static_cast<std::int64_t>(*address)) : json.null();
}

Address read_address(const JsonValue& value) {
  try {
    return value.integer<Address>();
  } catch (const JsonError&) {
    return static_cast<Address>(value.integer());
  }
}

void write_process(JsonWriter& json, const ThreadTable& table, const ProcessRow& process) {
  Renumbering frames;
  Renumbering stacks;
  for (const ThreadRow& thread : process.threads) {
    if (!stacks.add(thread.stack)) continue;
    for (const FrameId id : table.stack(thread.stack)) frames.add(id);
  }
  json.key("label").string(process.source.label);
  json.key("host").string(process.source.host);
  json.key("rank").integer(process.source.rank);
  write_records(json.key("frames"), frames.ids, [&](FrameId id) {
    const FrameRow& row = table.frame(id);
    write_address(json, row.frame.address);
    json.string(row.frame.function);
    json.string(row.frame.module);
    write_address(json, row.frame.module_offset);
    json.string(row.frame.file);
    json.integer(row.frame.line);
    json.boolean(row.frame.inlined);
    json.string(row.offset);
    if (row.frame.language != Language::native) json.integer(static_cast<std::int64_t>(row.frame.language));
  });
  write_records(json.key("stacks"), stacks.ids, [&](StackId stack) {
    for (const FrameId id : table.stack(stack)) json.integer(frames.number_of.at(id));
  });
  write_records(json.key("threads"), process.threads, [&](const ThreadRow& thread) {
    json.integer(thread.id);
    json.integer(stacks.number_of.at(thread.stack));
    json.string(table.text(thread.name));
    json.string(table.text(thread.incomplete));
    thread.stuck ? json.boolean(*thread.stuck) : json.null();
    if (!thread.stated_activity) return;
    json.integer(static_cast<std::int64_t>(*thread.stated_activity));
    json.boolean(thread.is_activity_certain);
    json.integer(thread.state);
    thread.no_progress ? json.boolean(*thread.no_progress) : json.null();
  });
  write_records(json.key("waits"), process.waits, [&](const Wait& wait) {
    json.integer(wait.thread);
    json.integer(static_cast<std::int64_t>(wait.kind));
    write_address(json, wait.address);
    json.string(wait.name);
    json.integer(static_cast<std::int64_t>(wait.holder));
    json.integer(wait.owner);
    json.boolean(wait.timed);
    json.string(wait.site);
    json.string(wait.label);
    json.array(wait.processes, [&](ThreadId pid) { json.integer(pid); });
    json.integer(wait.peer);
    json.integer(wait.tag);
    json.integer(static_cast<std::int64_t>(wait.course));
  });
  if (!process.has_every_thread) return;
  json.key("process").object([&] {
    json.key("pid").integer(process.pid);
    json.key("forked").boolean(process.is_forked);
    json.key("gil_holder").integer(process.gil_holder);
    json.key("job_size").integer(process.job_size);
    json.key("unread_ranks").array(process.unread_ranks, [&](std::int64_t rank) { json.integer(rank); });
  });
}

std::optional<std::int64_t> read_optional(const JsonValue& value) {
  return value.is_null() ? std::nullopt : std::optional(value.integer());
}

std::string read_string(const JsonValue& value) {
  return std::string(value.string());
}

template <typename Enum>
Enum read_enum(const JsonValue& value, Enum last) {
  const auto number = value.integer<std::uint64_t>();
  if (number > static_cast<std::uint64_t>(last))
    fail("the saved stacks contain an unknown kind of wait, activity or language");
  return static_cast<Enum>(number);
}

FrameId read_frame(const std::vector<JsonValue>& fields, ThreadTable& table) {
  return table.add_frame(
      {.address = fields.at(0).is_null() ? std::nullopt : std::optional(read_address(fields[0])),
       .module = read_string(fields.at(2)),
       .module_offset = read_address(fields.at(3)),
       .function = read_string(fields.at(1)),
       .file = read_string(fields.at(4)),
       .line = fields.at(5).integer<int>(),
       .inlined = fields.at(6).boolean(),
       .language = fields.size() > 8 ? read_enum(fields[8], Language::javascript) : Language::native},
      read_string(fields.at(7)));
}

ThreadRow read_thread(const std::vector<JsonValue>& fields, const std::vector<StackId>& stacks, ThreadTable& table) {
  const bool has_state = fields.size() > 8 && fields[5].is_integer();
  return {.id = read_optional(fields.at(0)),
          .stack = stacks.at(fields.at(1).integer<std::size_t>()),
          .name = table.add_text(fields.at(2).string()),
          .incomplete = table.add_text(fields.at(3).string()),
          .stuck = fields.at(4).is_null() ? std::nullopt : std::optional(fields[4].boolean()),
          .stated_activity = fields.size() > 5 && fields[5].is_integer()
                                 ? std::optional(read_enum(fields[5], Activity::sleep))
                                 : std::nullopt,
          .is_activity_certain = has_state && fields[6].boolean(),
          .state = has_state ? static_cast<char>(fields[7].integer<std::uint8_t>()) : '\0',
          .no_progress = has_state && !fields[8].is_null() ? std::optional(fields[8].boolean()) : std::nullopt};
}

std::vector<std::int64_t> read_numbers(const JsonValue& array) {
  std::vector<std::int64_t> numbers;
  for (const JsonValue& number : array.elements()) numbers.push_back(number.integer());
  return numbers;
}

Wait read_wait(const std::vector<JsonValue>& fields) {
  Wait wait{.thread = fields.at(0).integer(),
            .kind = read_enum(fields.at(1), Wait::Kind::requests),
            .address = read_address(fields.at(2)),
            .name = read_string(fields.at(3)),
            .holder = read_enum(fields.at(4), Wait::Holder::anyone),
            .owner = fields.at(5).integer(),
            .timed = fields.at(6).boolean(),
            .site = read_string(fields.at(7))};
  if (fields.size() < 13) return wait;
  wait.label = read_string(fields[8]);
  wait.processes = read_numbers(fields[9]);
  wait.peer = read_optional(fields[10]);
  wait.tag = read_optional(fields[11]);
  wait.course = read_enum(fields[12], Wait::Course::never_returned);
  return wait;
}

std::uint64_t expanded_size(const ThreadTable& table, const std::vector<FrameId>& stack) {
  std::uint64_t size = 0;
  for (const FrameId id : stack) {
    const auto& [frame, offset, plain_name] = table.frame(id);
    size += sizeof frame + frame.function.size() + frame.module.size() + frame.file.size() + offset.size();
  }
  return size;
}

ProcessRow read_process(const JsonValue& json, ThreadTable& table, std::uint64_t& expansion_budget) {
  std::vector<FrameId> frames;
  for (const JsonValue& record : json.at("frames").elements()) frames.push_back(read_frame(record.elements(), table));
  std::vector<StackId> stacks;
  for (const JsonValue& record : json.at("stacks").elements()) {
    std::vector<FrameId> stack;
    for (const JsonValue& number : record.elements()) stack.push_back(frames.at(number.integer<std::size_t>()));
    // A refused stack must stay out of the table, because folding reads every stack there.
    const std::uint64_t size = table.has_stack(stack) ? 0 : expanded_size(table, stack);
    if (size > expansion_budget)
      fail("the saved stacks expand to more than the limit of {} times their size", max_expansion);
    expansion_budget -= size;
    stacks.push_back(table.add_stack(stack));
  }
  ProcessRow process{{.label = read_string(json.at("label")),
                      .host = read_string(json.at("host")),
                      .rank = read_optional(json.at("rank"))}};
  for (const JsonValue& record : json.at("threads").elements())
    process.threads.push_back(read_thread(record.elements(), stacks, table));
  for (const JsonValue& record : json.at("waits").elements()) process.waits.push_back(read_wait(record.elements()));
  if (const auto facts = json.find("process")) {
    process.has_every_thread = true;
    process.pid = facts->at("pid").integer();
    process.is_forked = facts->at("forked").boolean();
    process.gil_holder = read_optional(facts->at("gil_holder"));
    process.job_size = read_optional(facts->at("job_size"));
    process.unread_ranks = read_numbers(facts->at("unread_ranks"));
  }
  return process;
}

[[noreturn]] void fail_as_damaged(std::string_view cause) {
  fail(
      "a line of saved stacks is damaged or truncated ({}); if a launcher merged several outputs, save each to its own "
      "file",
      cause);
}

}  // namespace

std::string save_stacks(const ThreadTable& table) {
  std::string lines;
  for (const ProcessRow& process : table.processes) {
    JsonWriter json;
    json.object([&] { write_process(json, table, process); });
    lines += fmt::format("{}{} {}\n", saved_mark, format_version, json.output());
  }
  return lines;
}

ProcessRow SavedStacksLoader::load(std::string_view line) {
  Scanner text(line.substr(saved_mark.size()));
  if (text.number() != format_version) fail("the stacks were saved by a newer inquest; upgrade this one");
  // Each value follows one of these characters, and takes far more memory once parsed than its text does.
  if (std::ranges::count_if(line, [](char c) { return c == ',' || c == '[' || c == '{'; }) > max_values)
    fail("a line of saved stacks has more than the limit of {} values", with_commas(max_values));
  expansion_budget_ += max_expansion * line.size();
  try {
    const JsonDocument document(text.rest(), max_depth);
    return read_process(document.root(), table_, expansion_budget_);
  } catch (const JsonError& error) {
    fail_as_damaged(error.what());
  } catch (const std::out_of_range&) {
    fail_as_damaged("a field, frame or stack is missing");
  }
}

}  // namespace inquest

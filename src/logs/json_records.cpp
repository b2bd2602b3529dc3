#include "logs/json_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <map>

#include "base/text.h"
#include "base/time.h"

namespace inquest {
namespace {

/// The journal writes a value with control characters as an array of bytes.
std::string text_of(const JsonValue& value) {
  if (value.is_string()) return std::string(value.string());
  std::string text;
  if (value.is_array()) {
    for (const JsonValue& byte : value.elements()) {
      if (!byte.is_integer()) return {};
      text += static_cast<char>(byte.integer());
    }
  }
  return value.is_integer() ? std::to_string(value.integer()) : text;
}

class RecordFields {
 public:
  /// The members of an inner object, such as "kubernetes" or "jsonPayload", count unless the record has its own.
  explicit RecordFields(const JsonValue& record) {
    std::vector<JsonValue> objects = {record};
    for (std::size_t i = 0; i < objects.size(); ++i) {
      for (const auto& [key, value] : objects[i].members()) {
        if (value.is_object()) objects.push_back(value);
        if (std::string text = text_of(value); !text.empty()) values_.try_emplace(key, std::move(text));
      }
    }
  }

  std::string first_of(std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys) {
      if (const auto found = values_.find(key); found != values_.end()) return found->second;
    }
    return {};
  }

  /// As it can stand in a syslog prefix.
  std::string name_from(std::initializer_list<std::string_view> keys) const {
    std::string name(base_name(first_of(keys)));
    std::ranges::replace_if(name, [](char c) { return !is_word_char(c) && c != '.' && c != '-'; }, '_');
    return name;
  }

  /// Loggers put a trace in a field of its own, under many names.
  std::string other_long_texts(const std::string& message) const {
    std::string texts;
    for (const auto& [key, text] : values_) {
      if (text != message && !key.starts_with("COREDUMP_") && contains(trim(text), "\n")) texts += "\n" + text;
    }
    return texts;
  }

 private:
  std::map<std::string_view, std::string> values_;
};

/// A number is seconds, or a thousandth, a millionth or a billionth of one.
std::string time_stamp(std::string written) {
  constexpr std::size_t digits_of_seconds = 10, max_size = 40;
  if (written.size() >= digits_of_seconds && std::ranges::all_of(written, is_digit)) {
    std::string stamp = format_time(parse_integer(written.substr(0, digits_of_seconds)).value_or(0));
    if (written.size() > digits_of_seconds) stamp.insert(stamp.size() - 1, "." + written.substr(digits_of_seconds, 9));
    return stamp;
  }
  if (written.size() > digits_of_seconds && written[digits_of_seconds] == ' ') written[digits_of_seconds] = 'T';
  const bool is_stamp = written.size() <= max_size && contains(written, "T") &&
                        written.find_first_not_of("0123456789-:.,+TZ") == std::string::npos;
  return is_stamp ? written : "";
}

/// What `coredumpctl info` would print above the message.
std::string coredump_fields(const RecordFields& fields) {
  const std::string signal = fields.first_of({"COREDUMP_SIGNAL"});
  if (signal.empty()) return {};
  const std::string time = time_stamp(fields.first_of({"COREDUMP_TIMESTAMP"}));
  return fmt::format("Signal: {} ()\nTimestamp: {}\nExecutable: {}\n", signal, time, fields.first_of({"COREDUMP_EXE"}));
}

}  // namespace

std::optional<LogRecord> read_log_record(const JsonValue& record) {
  if (!record.is_object()) return std::nullopt;
  const RecordFields fields(record);
  const std::string message = fields.first_of(
      {"MESSAGE", "log", "message", "msg", "Message", "textPayload", "line", "body", "_raw", "text", "output"});
  LogRecord result{.text = coredump_fields(fields) + message + fields.other_long_texts(message)};
  if (result.text.empty()) return std::nullopt;

  const std::string time =
      time_stamp(fields.first_of({"__REALTIME_TIMESTAMP", "time", "timestamp", "@timestamp", "ts", "Time"}));
  const std::string host = fields.name_from({"_HOSTNAME", "hostname", "host", "node", "pod_name", "pod"});
  std::string program = fields.name_from({"SYSLOG_IDENTIFIER", "_COMM", "container_name", "program", "app", "service"});
  const auto pid = parse_integer(fields.first_of({"_PID", "SYSLOG_PID", "pid"}));
  if (program.empty() && (!host.empty() || pid)) program = "-";
  if (!time.empty()) result.prefix = time + " ";
  if (!host.empty()) result.prefix += host + " ";
  if (!program.empty()) result.prefix += fmt::format("{}[{}]: ", program, std::max<std::int64_t>(0, pid.value_or(0)));
  return result;
}

}  // namespace inquest

#include "logs/macos_ips.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace inquest {
namespace {

std::string text_at(const JsonValue& object, std::string_view key) {
  const auto value = object.find(key);
  std::string text(value && value->is_string() ? value->string().substr(0, 4096) : "");
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::uint64_t number_at(const JsonValue& object, std::string_view key) {
  const auto value = object.find(key);
  return value && value->is_integer() ? static_cast<std::uint64_t>(value->integer()) : 0;
}

std::vector<JsonValue> list_at(const JsonValue& object, std::string_view key) {
  const auto value = object.find(key);
  return value && value->is_array() ? value->elements() : std::vector<JsonValue>();
}

std::string frame_line(std::size_t number, const JsonValue& frame, const std::vector<JsonValue>& images) {
  const std::uint64_t index = number_at(frame, "imageIndex");
  const std::uint64_t base = index < images.size() ? number_at(images[index], "base") : 0;
  const std::string image = index < images.size() ? text_at(images[index], "name").substr(0, 256) : "";
  const std::uint64_t offset = number_at(frame, "imageOffset");
  const std::string symbol = text_at(frame, "symbol");
  const std::string file = text_at(frame, "sourceFile");
  return fmt::format("{} {} {:#x} {}{}\n", number, image.empty() ? "???" : image, base + offset,
                     symbol.empty() ? fmt::format("{:#x} + {}", base, offset)
                                    : fmt::format("{} + {}", symbol, number_at(frame, "symbolLocation")),
                     file.empty() ? "" : fmt::format(" ({}:{})", file, number_at(frame, "sourceLine")));
}

}  // namespace

std::optional<std::string> report_of_ips(const JsonValue& ips) {
  const std::vector<JsonValue> threads = list_at(ips, "threads");
  const auto exception = ips.find("exception");
  if (threads.empty() || !exception || !ips.find("usedImages")) return std::nullopt;
  std::string report = fmt::format("Process:  {} [{}]\nDate/Time: {}\n", text_at(ips, "procName"),
                                   number_at(ips, "pid"), text_at(ips, "captureTime"));
  if (const auto bundle = ips.find("bundleInfo"))
    report += fmt::format("Version: {}\n", text_at(*bundle, "CFBundleShortVersionString"));
  report += fmt::format("Exception Type: {} ({})\nException Codes: {}\n", text_at(*exception, "type"),
                        text_at(*exception, "signal"), text_at(*exception, "subtype"));
  if (const auto notes = ips.find("asi"); notes && notes->is_object()) {
    for (const auto& [library, unused] : notes->members()) {
      for (const JsonValue& note : list_at(*notes, library)) {
        if (note.is_string()) report += fmt::format("Application Specific Information:\n{}\n", note.string());
      }
    }
  }
  const std::vector<JsonValue> images = list_at(ips, "usedImages");
  for (std::size_t i = 0; i < threads.size(); ++i) {
    report += fmt::format("Thread {}{}:: {}\n", i, i == number_at(ips, "faultingThread") ? " Crashed" : "",
                          text_at(threads[i], "name"));
    std::size_t number = 0;
    for (const JsonValue& frame : list_at(threads[i], "frames")) report += frame_line(number++, frame, images);
  }
  report += "Binary Images:\n";
  for (const JsonValue& image : images) {
    const std::uint64_t base = number_at(image, "base");
    report += fmt::format("{:#x} - {:#x} {} <{}> {}\n", base, base + number_at(image, "size") - 1,
                          text_at(image, "name"), text_at(image, "uuid"), text_at(image, "path"));
  }
  return report;
}

}  // namespace inquest

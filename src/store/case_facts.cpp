#include "store/case_facts.h"

#include <algorithm>

#include "base/hash.h"
#include "signature/traits.h"
#include "store/columns.h"

namespace inquest {
namespace {

void append_number(std::string& content, std::uint64_t number) {
  content += as_text(writable_bytes(number));
}

void append_frames(std::string& content, std::span<const Frame> frames) {
  for (const Frame& frame : frames) {
    append_part(content, frame.function);
    append_part(content, frame.module);
    append_part(content, frame.file);
    append_part(content, listed_trust(frame));
    append_number(content, frame.module_offset);
    append_number(content, static_cast<std::uint64_t>(frame.line) * 2 + (frame.inlined ? 1 : 0));
  }
}

}  // namespace

std::string digest_of(std::string_view content) {
  return hash_in_hex(content, 32);
}

std::span<const Frame> listed_frames(const Derived& derived) {
  constexpr std::size_t max_frames = 512;
  const std::vector<Frame>& frames = derived.crashing_frames();
  return {frames.data(), std::min(frames.size(), max_frames)};
}

std::string_view listed_trust(const Frame& frame) {
  return frame.address ? trust_name(frame) : "";
}

void CaseFactsBuilder::set_runtime_frames(std::vector<std::string> lines) {
  if (lines == runtime_lines_) return;
  runtime_.emplace(lines);
  runtime_lines_ = std::move(lines);
  fingerprint_and_traits_.clear();
}

CaseFacts CaseFactsBuilder::of(const Derived& derived) {
  CaseFacts facts{.cluster = cluster_of(derived).id, .columns = case_columns(derived)};
  if (const auto cpu = derived.measurements.find("cpu"); cpu != derived.measurements.end()) {
    const auto* number = std::get_if<std::int64_t>(&cpu->second);
    if (number != nullptr && *number >= 0 && *number <= INT32_MAX) facts.cpu = *number;
  }

  content_ = "modules";
  for (const ModuleIdentity& module : derived.modules) {
    for (const std::string* part : {&module.name, &module.version, &module.build_id, &module.path})
      append_part(content_, *part);
    content_ += static_cast<char>(module.found);
  }
  facts.modules_digest = digest_of(content_);

  content_ = "stack";
  append_frames(content_, listed_frames(derived));
  facts.stack_digest = digest_of(content_);

  append_frames(content_, std::span(derived.crashing_frames()).subspan(listed_frames(derived).size()));
  append_part(content_, derived.signal);
  append_part(content_, derived.signal_code);
  for (const auto& [name, value] : derived.measurements) {
    if (name == "cpu") continue;
    append_part(content_, name);
    const auto* text = std::get_if<std::string>(&value);
    append_part(content_, text != nullptr ? "'" + *text : std::to_string(std::get<std::int64_t>(value)));
  }
  constexpr std::size_t max_cached = 50'000;
  if (fingerprint_and_traits_.size() > max_cached) fingerprint_and_traits_.clear();
  const auto [entry, is_new] = fingerprint_and_traits_.try_emplace(digest_of(content_));
  if (is_new) {
    entry->second = {stack_fingerprint(derived.crashing_frames()),
                     encoded_traits(derived, runtime_ ? *runtime_ : RuntimeFrames::built_in())};
  }
  std::tie(facts.fingerprint, facts.traits) = entry->second;
  return facts;
}

}  // namespace inquest

#include "signature/traits.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/measurements.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

constexpr std::size_t max_frames = 8;
constexpr std::size_t max_value_length = 200;
constexpr std::int64_t max_number = 255;

bool is_trait(std::string_view name) {
  return !is_address_measurement(name) && !name.starts_with("cpu") && name != "instruction" && name != "thread_count" &&
         name != "other_threads" && name != "frame_count" && name != "flipped_bit" && name != frame_trait &&
         std::all_of(name.begin(), name.end(), is_word_char);
}

}  // namespace

std::string encoded_traits(const Derived& derived, const RuntimeFrames& runtime) {
  std::set<std::string> lines;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty() && value.size() <= max_value_length && !contains(value, "\n"))
      lines.insert(fmt::format("{}={}", name, value));
  };
  add("signal", derived.signal);
  add("signal_code", derived.signal_code);
  for (const auto& [name, value] : derived.measurements) {
    if (!is_trait(name)) continue;
    if (const auto* text = std::get_if<std::string>(&value)) {
      add(name, *text);
    } else if (const std::int64_t number = std::get<std::int64_t>(value); number >= 0 && number <= max_number) {
      add(name, std::to_string(number));
    }
  }
  // The runtime's frames differ with the libraries that a build loads, which would split a cluster with one cause.
  std::size_t taken = 0;
  for (const Frame& frame : derived.crashing_frames()) {
    if (frame.function.empty() || runtime.matches(frame)) continue;
    add(frame_trait, bare_name(frame.function));
    if (++taken == max_frames) break;
  }
  return join({lines.begin(), lines.end()}, "\n");
}

std::vector<Feature> decode_traits(std::string_view encoded) {
  std::vector<Feature> traits;
  for (const std::string_view line : split(encoded, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    traits.push_back({Feature::Kind::trait, std::string(line.substr(0, equals)), std::string(line.substr(equals + 1))});
  }
  return traits;
}

}  // namespace inquest

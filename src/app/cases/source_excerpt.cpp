#include "app/cases/source_excerpt.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"
#include "binary/search/binary_cache.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_source_size = 64 << 20;
constexpr int lines_each_way = 2;

struct SourceCandidate {
  std::string path;
  /// The user named its folder. A checkout's files have the time of the checkout, so their time says nothing.
  bool is_named = false;
};

std::vector<SourceCandidate> candidates_for(const std::string& path, const std::string& sysroot,
                                            const std::vector<std::string>& folders) {
  std::vector<SourceCandidate> candidates;
  for (const std::string& folder : folders) {
    for (std::size_t start = 0; start < path.size(); start = std::min(path.find('/', start), path.size()) + 1)
      candidates.push_back({fmt::format("{}/{}", folder, path.substr(start)), true});
  }
  if (!sysroot.empty()) candidates.push_back({fmt::format("{}/{}", sysroot, path)});
  candidates.push_back({path});
  return candidates;
}

/// A macro may declare names that its line does not show, so most must be there, rather than all.
bool declares_the_same(const std::vector<std::string_view>& lines, const CompiledSource& compiled) {
  std::map<std::uint64_t, bool> is_right;
  for (const CompiledSource::Declaration& one : compiled.declarations) {
    const std::string_view line = one.line - 1 < lines.size() ? lines[one.line - 1] : "";
    const auto is_macro = [](char a, char b) { return a >= 'A' && a <= 'Z' && ((b >= 'A' && b <= 'Z') || b == '_'); };
    const bool is_there = contains(line, one.name);
    if (is_there || std::ranges::adjacent_find(line, is_macro) == line.end()) is_right[one.line] |= is_there;
  }
  const auto right = std::ranges::count(is_right, true, &std::pair<const std::uint64_t, bool>::second);
  return right > 0 && static_cast<std::size_t>(right) * 10 >= is_right.size() * 8;
}

std::string for_display(std::string_view line) {
  constexpr std::size_t max_length = 160, tab_size = 4;
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string text;
  for (const char c : line.substr(0, max_length))
    text += c == '\t' ? std::string(tab_size - text.size() % tab_size, ' ') : std::string{c};
  return to_valid_utf8(text) + (line.size() > max_length ? "..." : "");
}

/// A frame's address is a return address, unless a fault or a signal stopped it.
std::optional<Address> place_in(Binary& binary, const Frame& frame) {
  const Address address = binary.link_base() + frame.module_offset;
  const auto is_frame = [&](const SourceFrame& one) { return one.line == frame.line && one.file == frame.file; };
  for (const Address place : {address - (frame.trust == Trust::context ? 0 : 1), address}) {
    if (std::ranges::any_of(binary.describe(place), is_frame)) return place;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SourceExcerpt> find_source_excerpt(const Case& shown, Analyser& analyser,
                                                 const std::vector<std::string>& folders, Warnings& warnings) {
  const Process& process = shown.observed.process;
  const Frame* frame = analyser.runtime_frames().innermost_own(shown.derived.crashing_frames());
  if (frame == nullptr || frame->line <= 0 || frame->is_interpreted() || process.architecture == nullptr)
    return std::nullopt;
  const Module* module = find_range(process.modules, frame->address.value_or(0));
  const auto binary = module != nullptr ? analyser.binaries().find(*module, *process.architecture).binary : nullptr;
  const auto place = binary ? place_in(*binary, *frame) : std::nullopt;
  if (!place) return std::nullopt;
  std::string refused;
  for (const auto& [path, is_named] :
       candidates_for(binary->source_path(*place, frame->file), analyser.options().paths.sysroot, folders)) {
    const auto file = File::open_regular(path);
    if (!file || file->size() > max_source_size) continue;
    std::string text(file->size(), '\0');
    text.resize(file->read({reinterpret_cast<std::uint8_t*>(text.data()), text.size()}));
    const std::vector<std::string_view> lines = split(text, '\n');
    const CompiledSource compiled = binary->compiled_source(*place, frame->file);
    const auto built = File::open_regular(binary->files().debug);
    const bool is_older = is_named || (built && !file->is_newer_than(*built));
    const bool is_same =
        compiled.md5.empty() ? is_older && declares_the_same(lines, compiled) : md5_in_hex(text) == compiled.md5;
    const int count = static_cast<int>(lines.size()) - (text.ends_with('\n') ? 1 : 0);
    if (!is_same || frame->line > count) {
      if (refused.empty()) refused = path;
      continue;
    }
    SourceExcerpt excerpt{
        .path = path, .first_line = std::max(1, frame->line - lines_each_way), .fault_line = frame->line};
    for (int line = excerpt.first_line; line <= std::min(count, frame->line + lines_each_way); ++line)
      excerpt.lines.push_back(for_display(lines[line - 1]));
    return excerpt;
  }
  if (!refused.empty())
    warnings.push_back(fmt::format("{} may not be the file that was compiled, so its lines are not shown", refused));
  return std::nullopt;
}

}  // namespace inquest

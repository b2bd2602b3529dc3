#include "diagnose/text/module_placer.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "arch/architecture.h"
#include "base/text.h"
#include "binary/search/file_search.h"
#include "diagnose/text/text_stack.h"

namespace inquest {
namespace {

using NamedFile = BinaryCache::NamedFile;

constexpr Address page_size = 4096;
constexpr std::size_t max_cached = 20'000;

Address nearest_page(Address address) {
  return (address + page_size / 2) & -page_size;
}

void add_module(Module module, const Architecture* architecture, Address bias, PlacedModules& placed) {
  if (placed.architecture != nullptr && placed.architecture != architecture) return;
  placed.architecture = architecture;
  module.start += bias;
  module.end += bias;
  placed.modules.push_back(std::move(module));
}

/// Gives a frame the module that the log's own list has at its address, or under its module's name.
void apply_module_list(const std::vector<LoggedModule>& modules, LoggedFrame& frame) {
  const auto listed = std::ranges::find_if(modules, [&](const LoggedModule& module) {
    return frame.address && module.start != module.end ? module.contains(*frame.address)
                                                       : base_name(module.path) == frame.module;
  });
  if (listed == modules.end()) return;
  if (frame.module.empty()) frame.module = base_name(listed->path);
  if (!contains(frame.module_path, "/")) frame.module_path = listed->path;
  if (frame.build_id.empty()) frame.build_id = listed->build_id;
  if (listed->start == listed->end) return;
  if (!frame.address && frame.module_offset != 0) frame.address = listed->start + frame.module_offset;
  if (frame.address) frame.module_offset = *frame.address - listed->start;
}

/// Android and the JVM print only an offset.
void invent_addresses(std::vector<LoggedFrame>& frames, PlacedModules& placed) {
  constexpr Address first = Address{0x6a00} << 32, size = Address{1} << 32;
  std::map<std::string, Address> starts;
  for (LoggedFrame& frame : frames) {
    const bool is_relative = !frame.address || (frame.address == frame.module_offset && contains(frame.module, ".so"));
    if (frame.module_offset == 0 || frame.module_offset >= size || !is_relative) continue;
    const auto [start, is_new] = starts.try_emplace(frame.module_path, first + starts.size() * size);
    if (is_new) placed.invented.push_back({start->second, start->second + size});
    frame.address = start->second + frame.module_offset;
  }
}

}  // namespace

/// The frames of one module.
struct ModulePlacer::Request {
  /// Empty for the frames that name no module, which may be the program's.
  std::string path;
  std::string build_id;
  /// Where the module was loaded.
  std::optional<Address> start;
  std::vector<FramePlace> frames;
  bool needs_names = false;
  bool is_guess = false;

  std::optional<Address> bias_for(const Module& linked) const {
    return linked.start != 0 ? std::optional<Address>(0) : start;
  }
};

bool ModulePlacer::place_by_build_id(const Request& request, PlacedModules& placed) {
  if (!is_build_id(request.build_id) || request.is_guess) return false;
  for (const Architecture* architecture : all_architectures()) {
    Module module{
        .path = request.path, .build_id = request.build_id, .is_program = !contains(base_name(request.path), ".so")};
    const auto binary = binaries_.find(module, *architecture).binary;
    if (!binary || binary->sections().empty()) continue;
    module.start = binary->link_base();
    module.end = binary->sections().back().end;
    const auto bias = request.bias_for(module);
    if (bias) add_module(std::move(module), architecture, *bias, placed);
    return bias.has_value();
  }
  return false;
}

std::optional<BuildFit> ModulePlacer::fit(const NamedFile& file, const Request& request) {
  std::vector<FramePlace> frames = request.frames;
  const auto bias = request.bias_for(file.module);
  if (request.is_guess) {
    // The outermost frames are the program's, or the C library's, which lies in another part of the address space.
    const auto own = std::ranges::find_if(frames | std::views::reverse, [&](const FramePlace& frame) {
      return bias ? file.module.contains(frame.address)
                  : frame.address >> 44 == 5 || frame.address >> 44 == 6 || frame.address >> 40 == 0xaa;
    });
    const Address near = own.base() != frames.begin() ? own->address : 0;
    std::erase_if(frames, [&](const FramePlace& frame) {
      return std::max(frame.address, near) - std::min(frame.address, near) >= file.module.size() || near == 0;
    });
  }
  if (frames.empty()) return std::nullopt;
  const Address origin = frames.back().address & -page_size;
  std::string key = fmt::format("{} {} {}", file.module.path, file.module.build_id, bias ? *bias - origin : 1);
  for (const FramePlace& frame : frames)
    key += fmt::format(" {} {} {} {}", frame.address - origin, frame.function, frame.function_offset.value_or(0),
                       frame.may_be_exact);
  if (fits_.size() > max_cached) fits_.clear();
  const auto [entry, is_new] = fits_.try_emplace(std::move(key));
  std::optional<BuildFit>& known = entry->second;
  if (is_new) known = fit_build(file, frames, bias, binaries_);
  if (is_new && known) known->bias -= origin;
  return known ? std::optional(BuildFit{known->bias + origin, known->support}) : std::nullopt;
}

void ModulePlacer::place_by_fit(const Request& request, PlacedModules& placed) {
  constexpr int enough_support = 2;
  const NamedFile* best = nullptr;
  BuildFit best_fit;
  std::string rejected;
  bool is_tied = false;
  for (const NamedFile& file : binaries_.files_named(request.path)) {
    const bool has_other_id = !request.build_id.empty() && file.module.build_id != request.build_id;
    const auto found = has_other_id ? std::nullopt : fit(file, request);
    const int needed = request.is_guess || file.has_other_name ? enough_support + 1 : 0;
    if (!found || found->support < needed) {
      if (file.module.path == request.path) rejected = file.module.path;
      continue;
    }
    is_tied = best != nullptr && (found->support == best_fit.support || (is_tied && found->support < best_fit.support));
    if (best != nullptr && found->support <= best_fit.support) continue;
    best = &file;
    best_fit = *found;
  }
  // Builds that agree on every return address name them alike. A single address decides nothing.
  if (best != nullptr && (!is_tied || best_fit.support >= enough_support)) {
    add_module(best->module, best->architecture, best_fit.bias, placed);
    if (best_fit.support < enough_support && request.needs_names)
      placed.warnings.push_back(
          fmt::format("the log has no build id for {}, so it is unproven that the file used is the one that ran",
                      best->module.path));
  } else if (request.needs_names && !request.is_guess) {
    if (rejected == request.path && best == nullptr) {
      placed.warnings.push_back(fmt::format(
          "{} is not the build that ran, so it was not used; give that build with --exe or --symbols", rejected));
    } else {
      placed.missing.emplace_back(base_name(request.path));
    }
  }
}

/// The kernel gives the module's name and the size of its code, and for a page fault the bytes round the instruction.
void ModulePlacer::place_kernel_mapping(LoggedCrash& crash, PlacedModules& placed) {
  const Address pc = crash.pc.value_or(0);
  const LoggedMapping mapping = crash.code_mapping.value_or(LoggedMapping());
  std::vector<std::pair<NamedFile, Address>> fitting;
  for (const NamedFile& file : crash.code_mapping ? binaries_.files_named(mapping.name) : std::vector<NamedFile>()) {
    for (const NamedFile::Code& code : file.code) {
      const Address start = code.start & -page_size;
      const Address address =
          mapping.file_offset ? code.start + *mapping.file_offset - code.file_offset : start + pc - mapping.start;
      const bool has_size = ((code.end + page_size - 1) & -page_size) - start == mapping.size();
      const std::array frame = {FramePlace{.address = pc, .may_be_exact = true}};
      const bool fits =
          code.contains(address) &&
          (crash.code.empty() ? has_size && !file.has_other_name && fit_build(file, frame, pc - address, binaries_)
                              : has_code(file, address - crash.pc_in_code, crash.code, binaries_));
      if (fits) fitting.emplace_back(file, address);
    }
  }
  if (fitting.empty() && !crash.code.empty() && search_) {
    if (located_.size() > max_cached) located_.clear();
    const auto [entry, is_new] = located_.try_emplace(crash.code);
    if (is_new) entry->second = search_(crash.code, crash.pc_in_code);
    const std::optional<LocatedCode>& found = entry->second;
    for (const NamedFile& file : found ? binaries_.files_named(found->path) : std::vector<NamedFile>()) {
      if (fitting.empty() && has_code(file, found->address, crash.code, binaries_))
        fitting.emplace_back(file, found->address + crash.pc_in_code);
    }
  }
  if (fitting.empty() || (crash.code.empty() && fitting.size() > 1)) {
    if (crash.code_mapping)
      placed.warnings.push_back(fmt::format(
          "the build of {} that ran was not found, so the fault has no name; give it with --exe or --symbols",
          mapping.name));
    return;
  }
  const auto& [file, address] = fitting.front();
  add_module(file.module, file.architecture, pc - address, placed);
  if (crash.code.empty()) {
    placed.warnings.push_back(fmt::format(
        "the log has no build id for {}, so it is unproven that the file used is the one that ran", file.module.path));
  } else {
    placed.evidence.push_back(
        fmt::format("{} has the {} bytes of code that the kernel logged.", file.module.path, crash.code.size()));
  }
}

PlacedModules ModulePlacer::place(LoggedCrash& crash) {
  constexpr std::size_t max_tested_frames = 24, max_modules = 64;
  PlacedModules placed;
  if (crash.code_mapping || !crash.code.empty()) {
    place_kernel_mapping(crash, placed);
    return placed;
  }
  for (LoggedThread& thread : crash.threads) {
    for (LoggedFrame& frame : thread.frames) apply_module_list(crash.modules, frame);
  }
  std::vector<LoggedFrame>& frames = crash.threads.front().frames;
  invent_addresses(frames, placed);
  std::map<std::string, Request> requests;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const LoggedFrame& frame = frames[i];
    // A frame that has its source line needs no binary.
    if (!frame.address || !frame.file.empty() || (frame.module_path.empty() && !frame.module.empty())) continue;
    if (requests.size() == max_modules && !requests.contains(frame.module_path)) continue;
    Request& request = requests[frame.module_path];
    request.is_guess = frame.module_path.empty();
    request.path = request.is_guess ? crash.program : frame.module_path;
    if (!frame.build_id.empty()) request.build_id = frame.build_id;
    if (frame.module_offset != 0) request.start = nearest_page(*frame.address - frame.module_offset);
    request.needs_names = request.needs_names || frame.function.empty();
    if (request.frames.size() < max_tested_frames &&
        std::ranges::count(request.frames, *frame.address, &FramePlace::address) == 0)
      request.frames.push_back({*frame.address, frame.function, frame.function_offset, may_be_interrupted(crash, i)});
  }
  for (auto& [path, request] : requests | std::views::reverse) {
    const auto listed = std::ranges::find(crash.modules, crash.program, &LoggedModule::path);
    if (request.is_guess && listed != crash.modules.end()) request.build_id = listed->build_id;
    if (!place_by_build_id(request, placed)) place_by_fit(request, placed);
  }
  if (!placed.missing.empty())
    placed.warnings.push_back(
        fmt::format("some frames have no names, because no file was found to be the {} that ran; give --exe, --sysroot "
                    "or --symbols",
                    list_in_words(placed.missing)));
  return placed;
}

}  // namespace inquest

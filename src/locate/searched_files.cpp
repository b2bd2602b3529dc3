#include "locate/searched_files.h"

#include <malloc.h>
#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "binary/search/file_search.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

/// The size of the files that stay open without a reason.
constexpr std::size_t open_budget = 32 << 20;

std::uint32_t short_hash(std::string_view symbol) {
  return static_cast<std::uint32_t>(hash64(symbol));
}

}  // namespace

SearchedFiles::SearchedFiles(const std::vector<std::string>& paths, const SearchPaths& debug_paths,
                             const Architecture* architecture, LocateResult& result)
    : architecture_(architecture), result_(result) {
  InputList inputs = list_inputs(paths);
  result.failed = std::move(inputs.failed);
  result.skipped = inputs.skipped;
  std::set<std::string> seen;
  for (Input& input : inputs.files) {
    // Symbolic links give one library several names.
    std::error_code unresolved;
    const std::string real_path = std::filesystem::canonical(input.path, unresolved);
    if (is_debug_companion(input.path)) {
      debug_files_.push_back(input.path);
    } else if (unresolved || seen.insert(real_path).second) {
      entries_.push_back({std::move(input)});
    }
  }
  if (entries_.empty() && !debug_files_.empty())
    fail("{}: a PDB or a linker map holds no code; give the program too", debug_files_.front());
  debug_ = {debug_files_, std::make_shared<FileSearch>(debug_paths)};
}

void SearchedFiles::add_failure(const std::string& path, const Error& error) {
  if (std::ranges::count(result_.failed, path, &FailedInput::path) == 0) result_.failed.push_back({path, error.what()});
}

void SearchedFiles::guard(const CodeImage& image, const std::function<void()>& action) {
  try {
    const CrashGuard working(image.name);
    action();
  } catch (const Error& error) {
    add_failure(image.name, error);
  }
}

bool SearchedFiles::open(Entry& entry) {
  if (entry.is_unusable || !entry.images.empty()) return !entry.is_unusable;
  const bool is_first_time = !std::exchange(entry.was_opened, true);
  try {
    const CrashGuard working(entry.input.path);
    open_images(entry.input.path, debug_, entry.images);
    if (is_first_time) ++result_.files_searched;
  } catch (const Error& error) {
    entry.images.clear();
    if (entry.input.is_skipped_for(error)) {
      ++result_.skipped;
    } else {
      add_failure(entry.input.path, error);
    }
  }
  std::erase_if(entry.images,
                [&](const auto& image) { return architecture_ != nullptr && architecture_ != &image->architecture; });
  entry.is_unusable = entry.images.empty();
  if (entry.is_unusable || !is_first_time) return !entry.is_unusable;
  for (const auto& image : entry.images) {
    code_size_ += image->code_size();
    architectures_.insert(&image->architecture);
  }
  const auto& mapping = entry.images.front()->mapping;
  const std::size_t size = mapping ? mapping->bytes().size() : 0;
  entry.stays_open = entries_.size() == 1 || open_size_ + size <= open_budget;
  if (entry.stays_open) open_size_ += size;
  return true;
}

void SearchedFiles::put_aside(Entry& entry) {
  if (entries_.size() == 1) return;
  const auto mapping = entry.images.front()->mapping;
  if (!entry.stays_open) entry.images.clear();
  if (!mapping || mapping->bytes().size() < open_budget / 32) return;
  mapping->release_pages();
  malloc_trim(0);
}

void SearchedFiles::for_each(const std::function<bool(CodeImage&, ImageId)>& visit) {
  for (std::size_t file = 0; file < entries_.size(); ++file) {
    Entry& entry = entries_[file];
    if (!open(entry)) continue;
    for (std::size_t i = 0; i < entry.images.size(); ++i)
      guard(*entry.images[i], [&] { entry.stays_open |= visit(*entry.images[i], {file, i}); });
    put_aside(entry);
  }
}

void SearchedFiles::for_each_of(std::span<const ImageId> ids, const std::function<bool(CodeImage&, ImageId)>& visit) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const ImageId id = ids[i];
    Entry& entry = entries_.at(id.file);
    if (!open(entry)) continue;
    // The file may have been replaced since it was last open.
    if (id.image < entry.images.size())
      guard(*entry.images[id.image], [&] { entry.stays_open |= visit(*entry.images[id.image], id); });
    if (i + 1 == ids.size() || ids[i + 1].file != id.file) put_aside(entry);
  }
}

bool SearchedFiles::may_import(Entry& entry, const std::string& symbol) {
  if (entry.stays_open) return true;
  if (!entry.imports) {
    std::vector<std::uint32_t>& hashes = entry.imports.emplace();
    if (!open(entry)) return false;
    for (const auto& image : entry.images)
      guard(*image,
            [&] { image->for_each_import([&](std::string_view name) { hashes.push_back(short_hash(name)); }); });
    std::ranges::sort(hashes);
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
    hashes.shrink_to_fit();
    put_aside(entry);
  }
  return std::ranges::binary_search(*entry.imports, short_hash(symbol));
}

void SearchedFiles::for_each_importer(const std::string& symbol, const std::function<bool(CodeImage&)>& visit) {
  for (Entry& entry : entries_) {
    if (entry.is_unusable || !may_import(entry, symbol) || !open(entry)) continue;
    const bool was_closed = !std::exchange(entry.stays_open, true);
    const bool goes_on = std::ranges::all_of(entry.images, [&](const auto& image) { return visit(*image); });
    if (was_closed) put_aside(entry);
    if (!goes_on) return;
  }
}

}  // namespace inquest

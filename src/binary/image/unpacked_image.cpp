#include "binary/image/unpacked_image.h"

#include <elf.h>

#include <algorithm>
#include <climits>

#include "base/file_draft.h"
#include "base/text.h"
#include "binary/image/image_layers.h"
#include "input/archive.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_total_size = 64ULL << 30;
constexpr std::size_t max_entries = 1'000'000;
constexpr int max_links = 40;

/// Applies layers to a tree that is held in memory (OCI image specification, "Applying Changesets"). Nothing in the
/// tree lies under a file or a link, so writing it out cannot leave its folder.
class LayeredTree {
 public:
  /// ELF files are copied to `copies` under numbers.
  explicit LayeredTree(fs::path copies) : copies_(std::move(copies)) {}

  void apply(OpenInput layer) {
    ++layer_;
    // A layer that changes nothing is only the two zero blocks that end a tar.
    if (layer.stream->start().find_first_not_of('\0') == std::string_view::npos && layer.stream->damage().empty())
      return;
    if (!is_tar(layer.stream->start())) fail("layer {} is not a tar, or is encrypted", layer_);
    for_each_member(
        std::move(layer), [&](ArchiveMember& member) { add_file(member); },
        [&](const ArchiveEntry& entry) { add_other(entry); });
  }

  /// A name that the file system refuses cannot have been loaded either, so such errors are ignored.
  void write_to(const std::string& root) const {
    fs::create_directory(root);
    for (const auto& [path, entry] : entries_) {
      std::error_code error;
      fs::create_directories(root + std::string(directory_name(path)), error);
      if (entry.is_link) {
        fs::create_symlink(entry.target, root + path, error);
      } else {
        fs::create_hard_link(entry.target, root + path, error);
      }
      if (error == std::errc::no_space_on_device) fail("cannot write in TMPDIR: {}", error.message());
    }
  }

 private:
  struct Entry {
    bool is_link = false;
    /// A link's text, or the path of a file's copy.
    std::string target;
    int layer = 0;
  };

  /// The path from the root, after following the links among its folders. It is empty for the root itself.
  std::string resolve(const std::string& name) const {
    if (name.size() >= PATH_MAX) fail("a name in it is longer than the limit of {} bytes", PATH_MAX);
    std::vector<std::string_view> remaining;
    const auto push = [&](std::string_view path) {
      const std::vector<std::string_view> parts = split(path, '/');
      std::copy_if(parts.rbegin(), parts.rend(), std::back_inserter(remaining),
                   [](std::string_view part) { return !part.empty() && part != "."; });
    };
    push(name);
    std::string path;
    for (int followed = 0; !remaining.empty();) {
      const std::string_view part = remaining.back();
      remaining.pop_back();
      std::string next = part == ".." ? path.substr(0, path.rfind('/')) : fmt::format("{}/{}", path, part);
      const auto entry = remaining.empty() ? entries_.end() : entries_.find(next);
      if (entry == entries_.end()) {
        path = std::move(next);
        if (path.size() >= PATH_MAX) return {};
        continue;
      }
      if (!entry->second.is_link || ++followed > max_links) return {};
      if (entry->second.target.starts_with('/')) path.clear();
      push(entry->second.target);
    }
    return path;
  }

  void empty_folder(const std::string& path, bool keeps_this_layer) {
    const std::string start = path + "/";
    for (auto entry = entries_.lower_bound(start); entry != entries_.end() && entry->first.starts_with(start);)
      entry = keeps_this_layer && entry->second.layer == layer_ ? std::next(entry) : entries_.erase(entry);
  }

  /// Removes whatever is at the path, and puts `entry` there if it is given.
  void replace(const std::string& path, std::optional<Entry> entry) {
    if (path.empty()) return;
    entries_.erase(path);
    empty_folder(path, false);
    if (!entry || entry->target.size() >= PATH_MAX) return;
    if (entries_.size() == max_entries) fail("it has more than the limit of {} binaries and links", max_entries);
    entry->layer = layer_;
    entries_[path] = std::move(*entry);
  }

  bool apply_whiteout(const std::string& path) {
    const std::string folder = path.substr(0, path.rfind('/'));
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name == ".wh..wh..opq") {
      empty_folder(folder, true);
    } else if (name.starts_with(".wh.")) {
      replace(fmt::format("{}/{}", folder, name.substr(4)), std::nullopt);
    }
    return name.starts_with(".wh.");
  }

  std::string copy_of(Stream& content) {
    std::string path = copies_ / std::to_string(++files_);
    FileDraft draft = with_context("cannot write in TMPDIR", [&] { return FileDraft(path); });
    while (const std::size_t count = content.read(piece_)) {
      size_ += count;
      if (size_ > max_total_size) fail("its binaries are larger than the limit of 64 GiB");
      with_context("cannot write in TMPDIR", [&] { draft.file().write(ByteView(piece_).first(count)); });
    }
    draft.put_in_place();
    return path;
  }

  void add_file(ArchiveMember& member) {
    const std::string path = resolve(member.name);
    if (apply_whiteout(path)) return;
    const bool is_elf = member.content->start().starts_with(ELFMAG);
    replace(path, is_elf ? std::optional(Entry{.target = copy_of(*member.content)}) : std::nullopt);
  }

  void add_other(const ArchiveEntry& entry) {
    const std::string path = resolve(entry.name);
    if (apply_whiteout(path)) return;
    if (entry.kind == ArchiveEntry::Kind::folder) {
      entries_.erase(path);
    } else if (entry.kind == ArchiveEntry::Kind::symbolic_link) {
      replace(path, Entry{true, entry.target});
    } else {
      const auto same = entries_.find(resolve(entry.target));
      replace(path, same != entries_.end() ? std::optional(same->second) : std::nullopt);
    }
  }

  fs::path copies_;
  std::map<std::string, Entry> entries_;
  int layer_ = 0;
  std::uint64_t files_ = 0;
  std::uint64_t size_ = 0;
  Bytes piece_ = Bytes(256 << 10);
};

}  // namespace

bool is_packed_root(const std::string& path) {
  return File::open_regular(path) || (is_directory(path) && is_image_folder(path));
}

UnpackedImage::UnpackedImage(const std::string& path) {
  LayeredTree tree(folder_.path());
  for (const std::shared_ptr<ByteSource>& layer : image_layers(path)) tree.apply(open_input(layer, {}));
  tree.write_to(root());
}

}  // namespace inquest

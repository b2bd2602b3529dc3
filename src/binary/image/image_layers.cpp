#include "binary/image/image_layers.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/confined.h"
#include "base/text.h"
#include "codec/json_reader.h"
#include "input/archive.h"

namespace inquest {
namespace {

using Layers = std::vector<std::shared_ptr<ByteSource>>;

constexpr std::uint64_t max_manifest_size = 4 << 20;
constexpr std::size_t max_manifests = 256;
constexpr std::size_t max_layers = 512;

std::string normal_name(const std::string& name) {
  return std::filesystem::path("/" + name).lexically_normal().relative_path();
}

/// The files that make up a saved image.
class SavedImage {
 public:
  explicit SavedImage(const std::string& path) : folder_(open_folder(path)) {
    if (folder_.descriptor() < 0) read_tar(path);
  }

  /// Null if there is no such file.
  std::shared_ptr<ByteSource> find(const std::string& name) const {
    if (folder_.descriptor() >= 0) {
      auto file = open_inside(folder_, name, Links::follow_inside);
      return file ? file_source(std::move(*file)) : nullptr;
    }
    const auto link = links_.find(normal_name(name));
    const auto member = members_.find(link != links_.end() ? link->second : normal_name(name));
    return member != members_.end() ? member->second : nullptr;
  }

  std::shared_ptr<ByteSource> get(const std::string& name) const {
    std::shared_ptr<ByteSource> file = find(name);
    if (!file) fail("the image is incomplete: it lacks {}", name);
    return file;
  }

  JsonDocument json(const std::string& name) const {
    const Bytes text = read_up_to(*get(name), 0, max_manifest_size + 1);
    if (text.size() > max_manifest_size) fail("its {} is larger than the limit of 4 MiB", name);
    return JsonDocument(as_text(text));
  }

 private:
  static bool is_part_of_image(const std::string& name) {
    return name.starts_with("blobs/") || !contains(name, "/") || name.ends_with("/layer.tar");
  }

  /// The manifest may come last, so the members of a compressed tar are copied until it is known which are needed.
  std::shared_ptr<ByteSource> copy_of(Stream& content) {
    if (!copies_) {
      copy_file_ = File::temporary();
      copies_ = file_source(File(dup(copy_file_.descriptor())));
    }
    const std::uint64_t start = copy_file_.size();
    Bytes piece(256 << 10);
    while (const std::size_t count = content.read(piece))
      with_context("cannot write in TMPDIR", [&] { copy_file_.write(ByteView(piece).first(count)); });
    return part_of(copies_, {start, copy_file_.size()});
  }

  void read_tar(const std::string& path) {
    OpenInput input = open_input(path);
    if (!is_tar(input.stream->start())) fail("it is neither a folder nor the tar of a container image");
    const auto add_file = [&](ArchiveMember& member) {
      if (const std::string name = normal_name(member.name); is_part_of_image(name))
        members_[name] = member.in_place ? member.in_place : copy_of(*member.content);
    };
    // Docker writes a repeated layer as a link.
    const auto add_link = [&](const ArchiveEntry& entry) {
      const std::string name = normal_name(entry.name);
      if (entry.target.empty() || !is_part_of_image(name)) return;
      const bool is_relative = entry.kind == ArchiveEntry::Kind::symbolic_link;
      links_[name] = normal_name(is_relative ? name + "/../" + entry.target : entry.target);
    };
    for_each_member(std::move(input), add_file, add_link);
  }

  File folder_;
  std::map<std::string, std::shared_ptr<ByteSource>> members_;
  std::map<std::string, std::string> links_;
  File copy_file_;
  std::shared_ptr<ByteSource> copies_;
};

std::string blob_name(const JsonValue& descriptor) {
  std::string digest(descriptor.at("digest").string());
  std::ranges::replace(digest, ':', '/');
  return "blobs/" + digest;
}

/// Each image is the names of its layers.
using Images = std::set<std::vector<std::string>>;

/// An index lists every platform, though only one may have been saved. An attestation's platform is "unknown".
Images oci_images(const SavedImage& saved) {
  Images images;
  std::vector<std::string> manifests = {"index.json"};
  for (std::size_t next = 0; next < manifests.size(); ++next) {
    const JsonDocument manifest = saved.json(manifests[next]);
    if (const auto layers = manifest.root().find("layers")) {
      std::vector<std::string> names;
      for (const JsonValue& layer : layers->elements()) names.push_back(blob_name(layer));
      images.insert(std::move(names));
      continue;
    }
    for (const JsonValue& entry : manifest.root().at("manifests").elements()) {
      const auto platform = entry.find("platform");
      if ((platform && platform->at("os").string() == "unknown") || !saved.find(blob_name(entry))) continue;
      manifests.push_back(blob_name(entry));
      if (manifests.size() > max_manifests) fail("it has more than the limit of {} manifests", max_manifests);
    }
  }
  return images;
}

Images docker_images(const SavedImage& saved) {
  Images images;
  const JsonDocument manifest = saved.json("manifest.json");
  for (const JsonValue& image : manifest.root().elements()) {
    std::vector<std::string> names;
    for (const JsonValue& layer : image.at("Layers").elements()) names.emplace_back(layer.string());
    images.insert(std::move(names));
  }
  return images;
}

}  // namespace

bool is_image_folder(const std::string& path) {
  const auto has = [&](const char* name) { return path_exists(path + name); };
  return (has("/oci-layout") && has("/index.json")) || (has("/manifest.json") && has("/repositories"));
}

Layers image_layers(const std::string& path) try {
  const SavedImage saved(path);
  const bool is_oci = saved.find("oci-layout") != nullptr;
  if (!is_oci && !saved.find("manifest.json")) return {file_source(File::open(path))};
  const Images images = is_oci ? oci_images(saved) : docker_images(saved);
  if (images.empty()) fail("the image is incomplete: it lacks its manifest");
  if (images.size() > 1) fail("it holds {} images or platforms; save only the one that ran", images.size());
  if (images.begin()->size() > max_layers) fail("it has more than the limit of {} layers", max_layers);
  Layers layers;
  for (const std::string& name : *images.begin()) layers.push_back(saved.get(name));
  return layers;
} catch (const JsonError& error) {
  fail("the image's manifest is damaged: {}", error.what());
}

}  // namespace inquest

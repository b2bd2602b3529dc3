#include "collect/containers.h"

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/text.h"
#include "codec/json_reader.h"

namespace inquest {
namespace {

constexpr std::size_t id_digits = 64, short_id_digits = 12;
constexpr std::uint64_t max_config_size = 4 << 20;

/// Each "{}" is a container's id.
constexpr auto config_paths =
    std::to_array<std::string_view>({"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{}/config.json",
                                     "/run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io/{}/config.json",
                                     "/run/containers/storage/overlay-containers/{}/userdata/config.json",
                                     "/var/lib/docker/containers/{}/config.v2.json"});

/// containerd's annotations, and then CRI-O's, which are also the labels that Kubernetes gives Docker.
constexpr auto label_sources =
    std::to_array<std::pair<std::string_view, const char*>>({{"io.kubernetes.cri.sandbox-namespace", "namespace"},
                                                             {"io.kubernetes.cri.sandbox-name", "pod"},
                                                             {"io.kubernetes.cri.container-name", "container"},
                                                             {"io.kubernetes.cri.image-name", "image"},
                                                             {"io.kubernetes.pod.namespace", "namespace"},
                                                             {"io.kubernetes.pod.name", "pod"},
                                                             {"io.kubernetes.container.name", "container"},
                                                             {"io.kubernetes.cri-o.ImageName", "image"}});

/// The outermost id counts, because the cgroups inside a container can be named by its own processes.
std::string_view container_id(std::string_view cgroup) {
  for (std::size_t start = 0, end = 0; end <= cgroup.size(); ++end) {
    if (end < cgroup.size() && is_hex_digit(cgroup[end])) continue;
    if (end - start == id_digits) return cgroup.substr(start, id_digits);
    start = end + 1;
  }
  return {};
}

void add_if_text(const std::optional<JsonValue>& object, std::string_view key, const char* label, Labels& labels) {
  const auto value = object ? object->find(key) : std::nullopt;
  if (value && value->is_string()) labels.try_emplace(label, value->string());
}

Labels labels_in_config(const std::string& path) try {
  const JsonDocument config(read_file(path, max_config_size));
  const auto docker = config.root().find("Config");
  const auto annotations = docker ? docker->find("Labels") : config.root().find("annotations");
  Labels labels;
  for (const auto& [key, label] : label_sources) add_if_text(annotations, key, label, labels);
  add_if_text(docker, "Image", "image", labels);
  add_if_text(config.root(), "Name", "container", labels);
  if (const auto name = labels.find("container"); name != labels.end())
    name->second = std::string(base_name(name->second));
  return labels;
} catch (const Error&) {
  return {};
}

}  // namespace

Labels container_labels(std::string_view cgroup) {
  const std::string_view id = container_id(cgroup);
  if (id.empty()) return {};
  Labels labels;
  for (const std::string_view path : config_paths) labels.merge(labels_in_config(fmt::format(fmt::runtime(path), id)));
  labels.try_emplace("container", id.substr(0, short_id_digits));
  return labels;
}

}  // namespace inquest

#pragma once

#include <string_view>

#include "model/case.h"

namespace inquest {

/// For a process in this cgroup: `container` and `image`, and under Kubernetes also `namespace` and `pod`. They come
/// from the files that containerd, CRI-O and Docker keep on the host. Without those, `container` is the start of its
/// id.
Labels container_labels(std::string_view cgroup);

}  // namespace inquest

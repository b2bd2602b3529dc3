#pragma once

#include <string>
#include <vector>

#include "model/results.h"

namespace inquest {

class Store;

/// The lines of the files given with --runtime-frames. An error names the file and the line.
std::vector<std::string> read_runtime_frame_files(const std::vector<std::string>& paths);

/// Call this when a store's runtime frames have changed. It warns if the store already has cases.
void warn_of_outdated_sites(Store& store, Warnings& warnings);

}  // namespace inquest

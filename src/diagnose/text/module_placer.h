#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/text/build_fit.h"
#include "model/logged_crash.h"

namespace inquest {

/// Where `locate` found some bytes, if that was in one place.
struct LocatedCode {
  std::string path;
  Address address = 0;
};
using CodeSearch = std::function<std::optional<LocatedCode>(ByteView code, std::size_t marked)>;

/// The modules of a logged crash whose binaries were found.
struct PlacedModules {
  const Architecture* architecture = nullptr;
  std::vector<Module> modules;
  /// Modules whose load address the log does not give. They were put where nothing else is.
  std::vector<Range> invented;
  /// The names of the modules that are needed and were not found.
  std::vector<std::string> missing;
  std::vector<std::string> evidence;
  std::vector<std::string> warnings;
};

/// Finds the binaries of a log's frames, and where they were loaded.
class ModulePlacer {
 public:
  ModulePlacer(BinaryCache& binaries, CodeSearch search) : binaries_(binaries), search_(std::move(search)) {}

  /// Gives each frame in a placed module an address in that module.
  PlacedModules place(LoggedCrash& crash);

 private:
  struct Request;

  void place_kernel_mapping(LoggedCrash& crash, PlacedModules& placed);
  bool place_by_build_id(const Request& request, PlacedModules& placed);
  void place_by_fit(const Request& request, PlacedModules& placed);
  std::optional<BuildFit> fit(const BinaryCache::NamedFile& file, const Request& request);

  BinaryCache& binaries_;
  CodeSearch search_;
  /// Many crashes have the same frames, wherever their modules were loaded. A bias is counted from the last frame's
  /// page.
  std::map<std::string, std::optional<BuildFit>> fits_;
  std::map<Bytes, std::optional<LocatedCode>> located_;
};

}  // namespace inquest

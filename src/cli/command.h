#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "app/cases/analyser.h"
#include "cli/console.h"

namespace inquest {

/// A flag or an argument, described without CLI11 so that only one file has to compile that library.
struct Option {
  /// "--name", or an argument's name in capitals. A list may be repeated.
  std::string name;
  std::variant<bool*, int*, std::string*, std::vector<std::string>*> target;
  std::string value_name;
  std::string help;
  bool required = false;
  /// If set, the flag's value may be omitted and defaults to this.
  std::string implied;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual ExitStatus run(Console& console) = 0;
  /// Replaces a --sysroot that is a container image with an unpacked copy, which lasts as long as the command.
  void unpack_sysroot();

  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;

 protected:
  void add_search_options(SearchPaths& paths);
  void add_analysis_options(AnalysisOptions& analysis);
  void add_environment_option(AnalysisOptions& analysis);

 private:
  std::string* sysroot_ = nullptr;
  std::shared_ptr<class UnpackedImage> image_;
};

/// One for each file in commands/: NAME.cpp defines `NAME_command()`, and the build lists them.
std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace inquest

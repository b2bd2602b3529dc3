#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "app/analyser.h"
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
  /// If set, the value may be left out, and is then this.
  std::string implied;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual ExitStatus run(Console& console) = 0;

  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;

 protected:
  void add_search_options(SearchPaths& paths);
  void add_analysis_options(AnalysisOptions& analysis);
};

/// Each is one file in this folder.
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> locate_command();
std::unique_ptr<Command> ingest_command();
std::unique_ptr<Command> clusters_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> sql_command();
std::unique_ptr<Command> rediagnose_command();
std::unique_ptr<Command> stacks_command();

}  // namespace inquest

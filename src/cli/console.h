#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "codec/json_writer.h"
#include "model/results.h"
#include "render/text/terminal_text.h"

namespace inquest {

enum ExitStatus : std::uint8_t { exit_done = 0, exit_partly_done = 1, exit_failed = 2, exit_condition_holds = 3 };

/// The flags that every command takes, and the two output streams.
class Console {
 public:
  Console();

  bool json = false;
  std::string store;
  int jobs;
  Warnings warnings;

  /// Prints the result. `write` is called with a JsonWriter inside the top-level object, or with a TerminalText.
  /// `error`, if not empty, says why the command failed.
  template <typename Write>
  void print(const Write& write, const std::string& error = {}) {
    if (json) {
      print_json(write, error);
    } else {
      TerminalText page(terminal_);
      write(page);
      print_text(page.text(), error);
    }
  }

  void print_text(const std::string& text, const std::string& error = {});
  void print_error(const std::string& error);

  /// Draws a bar, if standard error is a terminal.
  void show_progress(std::size_t done, std::size_t total);
  /// What to add to a suggested command so that it finds the same store.
  std::string store_flag() const;

 private:
  void print_json(const std::function<void(JsonWriter&)>& write, const std::string& error);
  void print_diagnostics(const std::string& error);

  Terminal terminal_;
  std::string default_store_;
  std::string bar_;
};

/// 0 if nothing failed; else 1 if something was done; else 2.
ExitStatus exit_status(std::size_t done, std::size_t failed);
/// The error message for a command whose inputs all failed.
std::string nothing_done(const std::vector<FailedInput>& failed);

}  // namespace inquest

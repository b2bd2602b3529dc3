#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/environment_variable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "process/crash_guard.h"
#include "process/worker_pool.h"
#include "render/text/shell_word.h"
#include "store/store.h"

namespace inquest {
namespace {

bool write_to(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

std::string error_as_json(const std::string& error) {
  JsonWriter writer;
  writer.object([&] {
    writer.key("warnings").strings({});
    writer.key("error").string(error);
  });
  return writer.output() + "\n";
}

}  // namespace

Console::Console() : store(environment_variable("INQUEST_DB")), jobs(static_cast<int>(available_cpus())) {
  if (store.empty()) store = "inquest.db";
  default_store_ = store;
  CrashGuard::report_crashes_and_hangs(json, exit_failed, error_as_json);
  if (isatty(STDOUT_FILENO) == 0) return;
  terminal_.colour = environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) terminal_.width = size.ws_col;
}

void Console::print_diagnostics(const std::string& error) {
  std::string text = bar_.empty() ? "" : "\r\033[K";
  bar_.clear();
  for (const std::string& warning : warnings) text += "warning: " + printable(warning) + "\n";
  warnings.clear();
  if (!error.empty()) text += "inquest: " + printable(error) + "\n";
  write_to(stderr, text);
}

void Console::print_text(const std::string& text, const std::string& error) {
  print_diagnostics(error);
  if (write_to(stdout, text)) return;
  json = false;
  fail("cannot write the result: {}", system_error_text());
}

void Console::print_json(const std::function<void(JsonWriter&)>& write, const std::string& error) {
  JsonWriter writer;
  writer.object([&] {
    write(writer);
    writer.key("warnings").strings(warnings);
    if (!error.empty()) writer.key("error").string(error);
  });
  print_text(writer.output() + "\n", error);
}

void Console::print_error(const std::string& error) {
  if (json) {
    print_json([](JsonWriter&) {}, error);
  } else {
    print_diagnostics(error);
  }
}

void Console::show_progress(std::size_t done, std::size_t total) {
  constexpr std::size_t width = 30;
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (!is_terminal || total == 0) return;
  const std::size_t filled = done * width / total;
  std::string bar = fmt::format("\r[{}{}] {} / {}", std::string(filled, '#'), std::string(width - filled, '.'),
                                with_commas(done), with_commas(total));
  if (bar != bar_) write_to(stderr, bar);
  bar_ = std::move(bar);
}

std::string Console::store_flag() const {
  return store == default_store_ ? "" : " --db " + shell_word(store_name(store));
}

std::string nothing_done(const std::vector<FailedInput>& failed) {
  return fmt::format("{}: {}{}", failed.at(0).path, failed.at(0).error,
                     failed.size() > 1 ? fmt::format(" (and {} failed too)", counted(failed.size() - 1, "other")) : "");
}

ExitStatus exit_status(std::size_t done, std::size_t failed) {
  return failed == 0 ? exit_done : done > 0 ? exit_partly_done : exit_failed;
}

}  // namespace inquest

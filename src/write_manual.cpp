// Usage: write_manual FOLDER VERSION

#include <cstdio>
#include <filesystem>

#include "base/output_file.h"
#include "cli/command_line.h"
#include "manual/manual.h"

int main(int argc, char** argv) try {
  using namespace inquest;
  if (argc != 3) fail("usage: write_manual FOLDER VERSION");
  const std::filesystem::path folder = argv[1];
  Console console;
  const Manual manual{argv[2], all_commands(), common_options(console)};
  std::filesystem::remove_all(folder / "man1");
  std::filesystem::create_directories(folder / "man1");
  for (const auto& [name, page] : man_pages(manual)) write_file(folder / "man1" / name, page);
  write_file(folder / "inquest", bash_completion(manual));
  write_file(folder / "_inquest", zsh_completion(manual));
  write_file(folder / "inquest.fish", fish_completion(manual));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

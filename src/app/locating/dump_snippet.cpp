#include "app/locating/dump_snippet.h"

#include <algorithm>

#include "app/cases/analyser.h"
#include "base/text.h"
#include "diagnose/analyse.h"
#include "dump/process_image.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

/// A routine's or a variable's name, or the string at the address after a double quote.
std::string name_at(ProcessImage& image, Address address) {
  constexpr std::size_t max_string_size = 64;
  const Address target = image.architecture().through_stub(image, address);
  if (const auto [binary, bias] = image.binary_at(target); binary != nullptr) {
    for (const auto& symbol : {binary->code_symbol_at(target - bias), binary->data_symbol_at(target - bias)}) {
      if (symbol && symbol->start == target - bias) return symbol->name;
    }
  }
  std::string text = "\"";
  for (std::optional<char> c;
       text.size() < max_string_size && (c = image.value<char>(address + text.size() - 1)) && *c >= ' ';)
    text += *c;
  return text.size() > 2 ? text : "";
}

/// What the code refers to may identify it in another build. Where its instructions start is unknown, so every
/// address is tried.
void add_names(ProcessImage& image, Snippet& snippet) {
  for (std::size_t at = 0; at < snippet.bytes.size(); at += image.architecture().instruction_alignment) {
    const auto instruction = image.architecture().decode(ByteView(snippet.bytes).subspan(at), *snippet.address + at);
    if (!instruction) continue;
    for (const Operand& operand : instruction->operands) {
      if (operand.is_relative) snippet.names.try_emplace(operand.value, name_at(image, operand.value));
    }
  }
}

}  // namespace

Snippet snippet_of_dump(const Snapshot& snapshot, const LocateOptions& options) {
  constexpr std::size_t margin = 32;
  check_search_paths(options.paths);
  SearchPaths paths = options.paths;
  paths.symbol_folders.insert(paths.symbol_folders.end(), options.files.begin(), options.files.end());
  BinaryCache binaries(paths);
  const Registers registers =
      analyse(snapshot, binaries, {}, {.keep_memory = false, .find_origin = false}).derived.registers;
  ProcessImage image(snapshot, binaries);
  const auto pc = registers.get(image.architecture().pc);
  if (!pc) fail("it does not hold the program counter");
  if (!image.value<std::uint8_t>(*pc)) {
    fail("the code at the program counter, {}, {}", hex(*pc),
         image.mapping_at(*pc) == nullptr
             ? "does not exist: nothing was mapped there; try `inquest show`"
             : "is not in the dump, and no file of that build was found; give one with --exe");
  }
  Address start = *pc;
  while (*pc - start < margin && start > 0 && image.value<std::uint8_t>(start - 1)) --start;
  Snippet snippet{.address = start, .marked = *pc - start};
  if (instruction_set_of(image.architecture()).is_instruction_boundary(start))
    snippet.architecture = &image.architecture();
  for (Address at = start; at < saturating_add(*pc, margin); ++at) {
    const auto byte = image.value<std::uint8_t>(at);
    if (!byte) break;
    snippet.bytes.push_back(*byte);
  }
  snippet.known.assign(snippet.bytes.size(), true);
  add_names(image, snippet);
  if (const Module* module = image.module_at(*pc))
    snippet.place = {.module = module->path, .build_id = module->build_id};
  return snippet;
}

}  // namespace inquest

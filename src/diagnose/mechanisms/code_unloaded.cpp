// A call, a return or a read that leads into a library after dlclose. The loader's record of the library has been
// freed, but most of it is still in the heap.

#include <algorithm>

#include "base/text.h"
#include "code/constant_texts.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"
#include "runtime/memory_search.h"

namespace inquest {
namespace {

constexpr std::uint64_t page_size = 4096, max_library_size = 1 << 30;

struct UnloadedLibrary : Range {
  std::string name;
};

/// Libraries are mapped side by side, so one that is gone leaves a hole near the others.
bool is_among_libraries(const ProcessImage& image, Address address) {
  return region_of(image, address) == Region::unmapped &&
         std::ranges::any_of(image.process().modules, [&](const Module& module) {
           return !module.is_program &&
                  Range{saturating_sub(module.start, max_library_size), saturating_add(module.end, max_library_size)}
                      .contains(address);
         });
}

bool holds_a_module(const ProcessImage& image, Range range) {
  return std::ranges::any_of(image.process().modules, [&](const Module& module) {
    return module.start < range.end && range.start < module.end;
  });
}

/// The name that the library was opened by is in the same allocation as its record.
std::string name_near(ProcessImage& image, Address record) {
  const Bytes bytes = image.peek_up_to(record, 1024);
  for (const std::string_view text : split(as_text(bytes), '\0')) {
    if ((!text.ends_with(".so") && !contains(text, ".so.")) || !is_printable(text)) continue;
    image.keep({record, record + bytes.size()});
    return std::string(base_name(text));
  }
  return {};
}

/// In glibc's struct link_map (include/link.h), l_map_start and l_map_end are adjacent.
std::optional<UnloadedLibrary> find_unloaded_library(ProcessImage& image, Address address) {
  const std::uint64_t word = image.architecture().pointer_size;
  // The two top bytes that are in use are the same for the whole library, or nearly always so.
  const std::uint64_t top = word == 8 ? 4 : 3;
  std::optional<UnloadedLibrary> found;
  search_memory(image, searchable_memory(image), as_text(writable_bytes(address)).substr(top, word - top),
                [&](Address at) {
                  const Address record = at - top;
                  const Range range{record % word == 0 ? image.peek_word(record).value_or(1) : 1,
                                    image.peek_word(record + word).value_or(0)};
                  if (range.start % page_size != 0 || !range.contains(address) || range.size() > max_library_size ||
                      holds_a_module(image, range))
                    return true;
                  if (std::string name = name_near(image, record); !name.empty())
                    found = UnloadedLibrary{range, std::move(name)};
                  return !found;
                });
  return found;
}

}  // namespace

std::optional<Diagnosis> rules::code_unloaded(const Crash& crash) {
  const Address address = crash.jump ? crash.jump->target : crash.access ? crash.access->address : 0;
  if (!is_among_libraries(crash.image, address) &&
      (crash.image.mapping_at(address) == nullptr || crash.image.module_at(address) != nullptr || !crash.jump))
    return std::nullopt;
  const auto library = find_unloaded_library(crash.image, address);
  if (!library) return std::nullopt;

  Diagnosis diagnosis{
      .summary = fmt::format("{} used data of {}, which had been unloaded.", crash.own_function(), library->name),
      .evidence = {crash.describe_access() + "."}};
  if (crash.jump) {
    const auto call = explain_as_call(crash, *crash.jump);
    const bool is_call = call && (call->support == Support::proven || !may_be_return(crash, *crash.jump));
    diagnosis =
        is_call ? call->diagnosis : Diagnosis{.site_frames = {{.module = library->name, .function = library->name}}};
    diagnosis.summary = fmt::format(
        "{} {}, which had been unloaded.",
        is_call ? "A call led into" : "The thread was running, or returned into, the code of", library->name);
  }
  diagnosis.mechanism = mechanisms::code_unloaded;
  diagnosis.confidence = Confidence::high;
  diagnosis.suspect_module = library->name;
  diagnosis.evidence.push_back(
      fmt::format("The loader's freed record of {} shows that it lay from {} to {}; the bad address is at offset {}.",
                  library->name, hex(library->start), hex(library->end), hex(address - library->start)));
  return diagnosis;
}

}  // namespace inquest

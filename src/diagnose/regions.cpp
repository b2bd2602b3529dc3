#include "diagnose/regions.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

bool is_stack(const ProcessImage& image, const Mapping& mapping) {
  const Process& process = image.process();
  return mapping.contains(process.auxiliary_value(auxv::random_bytes).value_or(0)) ||
         std::any_of(process.threads.begin(), process.threads.end(), [&](const Thread& thread) {
           // A thread's control block sits at the top of its stack, except for the main thread's.
           const Address sp = thread.registers.or_zero(image.architecture().sp);
           return thread.id != process.pid &&
                  mapping.contains(thread.registers.get(image.architecture().thread_pointer).value_or(sp));
         });
}

}  // namespace

Region region_of(const ProcessImage& image, Address address) {
  const Mapping* mapping = image.mapping_at(address);

  if (mapping == nullptr && address < null_region_end) return Region::null;
  if (mapping == nullptr && !image.architecture().is_canonical(address)) return Region::non_canonical;
  if (mapping == nullptr) return image.process().mappings_are_complete ? Region::unmapped : Region::unknown;
  if (mapping->permissions == 0) return Region::no_access;
  if (is_stack(image, *mapping)) return Region::stack;
  if (image.is_code(address)) return Region::code;
  if (image.module_at(address) != nullptr) return Region::data;
  return mapping->path.empty() ? Region::heap : Region::file;
}

std::string_view region_name(Region region) {
  constexpr auto names = std::to_array<std::string_view>(
      {"null", "non-canonical", "unmapped", "unknown", "no-access", "code", "stack", "data", "file", "heap"});
  return names.at(static_cast<std::size_t>(region));
}

std::string describe_address(ProcessImage& image, Address address) {
  const Region region = region_of(image, address);
  if (region == Region::null || region == Region::unmapped) return "not mapped";
  if (region == Region::unknown) return "in no module and on no stack";
  if (region == Region::non_canonical) return "not a canonical address";
  if (region == Region::no_access) return "in a page that allows no access";
  if (region == Region::stack) return "on a stack";
  if (const Module* module = image.module_at(address); module != nullptr && !image.process().mappings_are_complete)
    return "in " + image.module_name(*module);
  const std::string_view access = image.is_writable(address) || region == Region::code ? "" : "read-only ";
  if (const Module* module = image.module_at(address))
    return fmt::format("in the {}{} of {}", access, region_name(region), image.module_name(*module));
  if (region == Region::file) return fmt::format("in a {}mapping of {}", access, image.mapping_at(address)->path);
  return region == Region::code ? "in generated code" : fmt::format("in {}heap or other anonymous memory", access);
}

}  // namespace inquest

#include "diagnose/regions.h"

#include <algorithm>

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

std::string_view region_of(const ProcessImage& image, Address address) {
  const Mapping* mapping = image.mapping_at(address);
  const bool is_possible = image.architecture().cpu != Cpu::x86_64 || x86_64::is_canonical(address);
  if (mapping == nullptr && address < null_region_end) return "null";
  if (mapping == nullptr && !is_possible) return "non-canonical";
  if (mapping == nullptr) return image.process().mappings_are_complete ? "unmapped" : "unknown";
  if (mapping->permissions == 0) return "no-access";
  if (is_stack(image, *mapping)) return "stack";
  if (image.is_code(address)) return "code";
  if (image.module_at(address) != nullptr) return "data";
  return mapping->path.empty() ? "heap" : "file";
}

std::string describe_address(ProcessImage& image, Address address) {
  const std::string_view region = region_of(image, address);
  if (region == "null" || region == "unmapped") return "not mapped";
  if (region == "unknown") return "in no module and on no stack";
  if (region == "non-canonical") return "not a possible address";
  if (region == "no-access") return "in a page that allows no access";
  if (region == "stack") return "on a stack";
  if (const Module* module = image.module_at(address); module != nullptr && !image.process().mappings_are_complete)
    return "in " + image.module_name(*module);
  const std::string_view access = image.is_writable(address) || region == "code" ? "" : "read-only ";
  if (const Module* module = image.module_at(address))
    return fmt::format("in the {}{} of {}", access, region, image.module_name(*module));
  if (region == "file") return fmt::format("in a {}mapping of {}", access, image.mapping_at(address)->path);
  return region == "code" ? "in generated code" : fmt::format("in {}heap or other anonymous memory", access);
}

}  // namespace inquest

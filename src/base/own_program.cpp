#include "base/own_program.h"

#include <link.h>
#include <sys/auxv.h>

#include <cerrno>
#include <filesystem>
#include <span>

namespace inquest {

bool is_portable_program() {
  // The kernel gives the loader's address, unless the loader itself is the program that it started.
  return getauxval(AT_BASE) == 0;
}

std::string own_program_path() {
  return is_portable_program() ? program_invocation_name : std::filesystem::read_symlink("/proc/self/exe").string();
}

std::string own_build() {
  std::string notes;
  const auto read_first_object = [](dl_phdr_info* object, std::size_t /*size*/, void* out) {
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      const auto* start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_NOTE) static_cast<std::string*>(out)->append(start, segment.p_memsz);
    }
    return 1;
  };
  dl_iterate_phdr(read_first_object, &notes);
  return notes;
}

}  // namespace inquest

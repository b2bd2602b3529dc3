#include <llvm/BinaryFormat/COFF.h>
#include <llvm/BinaryFormat/ELF.h>

#include "locate/cpu/x86/x86.h"

namespace inquest::locate_x86 {
namespace {

namespace elf = llvm::ELF;

/// i386 psABI, "Relocation Types". The linker may relax the instruction of a GOT32X.
RelocatedField elf32_field(std::uint64_t type) {
  return {4, type == elf::R_386_GOT32X ? 2U : 0U, type == elf::R_386_PC32 || type == elf::R_386_PLT32};
}

/// x86-64 psABI, "Relocation Types" and "Optimize GOTPCRELX Relocations".
RelocatedField elf64_field(std::uint64_t type) {
  switch (type) {
    case elf::R_X86_64_64:
    case elf::R_X86_64_PC64:
    case elf::R_X86_64_GOTOFF64:
    case elf::R_X86_64_GOTPC64:
    case elf::R_X86_64_GOT64:
    case elf::R_X86_64_PLTOFF64:
      return {8};
    case elf::R_X86_64_GOTPCRELX:
      return {4, 2, true};
    case elf::R_X86_64_REX_GOTPCRELX:
    case elf::R_X86_64_GOTTPOFF:
      return {4, 3, true};
    default:
      return {4, 0, type == elf::R_X86_64_PC32 || type == elf::R_X86_64_PLT32};
  }
}

}  // namespace

RelocatedField X86::relocated_field(const Architecture& architecture, ObjectFormat format, std::uint64_t type) const {
  const bool is_64_bit = architecture.pointer_size == 8;
  if (format == ObjectFormat::coff) return {is_64_bit && type == llvm::COFF::IMAGE_REL_AMD64_ADDR64 ? 8U : 4U};
  RelocatedField field = is_64_bit ? elf64_field(type) : elf32_field(type);
  field.has_explicit_addend = is_64_bit;
  return field;
}

bool X86::is_pointer_relocation(std::uint64_t type) const {
  static_assert(unsigned{elf::R_X86_64_64} == unsigned{elf::R_386_32});
  return type == elf::R_X86_64_64;
}

}  // namespace inquest::locate_x86

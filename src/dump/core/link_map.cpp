#include "dump/core/link_map.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "arch/architecture.h"
#include "binary/elf/elf_headers.h"

namespace inquest {
namespace {

class LinkMapReader {
 public:
  LinkMapReader(const Process& process, Memory& memory)
      : process_(process), memory_(memory), word_size_(process.architecture->pointer_size) {}

  std::vector<LinkedFile> read() {
    constexpr std::size_t max_files = 4096;
    std::vector<LinkedFile> files;
    const Address headers = process_.auxiliary_value(auxv::program_headers).value_or(0);
    if (headers == 0) return files;
    const std::string path = text(process_.auxiliary_value(AT_EXECFN).value_or(0));
    files.push_back({path.empty() ? process_.command : path, headers & ~page_mask});

    std::set<Address> seen;
    // struct link_map, which <link.h> makes public: l_addr, l_name, l_ld and l_next. The first entry is the program's.
    for (Address entry = first_entry(); entry != 0 && seen.size() < max_files && seen.insert(entry).second;
         entry = word(entry, 3)) {
      const Address dynamic = word(entry, 2);
      if (seen.size() == 1) {
        files.front().dynamic = dynamic;
        continue;
      }
      const std::string name = text(word(entry, 1));
      const Address start = start_of(word(entry, 0), dynamic);
      if (start != 0) files.push_back({name.empty() ? "(unnamed library)" : name, start, dynamic});
    }
    std::ranges::sort(files, {}, &LinkedFile::start);
    return files;
  }

 private:
  std::uint64_t word(Address address, std::uint64_t index) {
    std::uint64_t value = 0;
    const ReadStatus status = memory_.read(address + index * word_size_, writable_bytes(value).first(word_size_));
    return status == ReadStatus::ok ? value : 0;
  }

  std::string text(Address address) {
    constexpr std::size_t max_path = 4096;
    std::string result;
    for (char c = 0; result.size() < max_path; result += c) {
      if (memory_.read(address + result.size(), writable_bytes(c)) != ReadStatus::ok) return {};
      if (c == '\0') return result;
    }
    return {};
  }

  /// The program's DT_DEBUG entry is often not in the dump, so the loader's data is searched for struct r_debug
  /// (<link.h>): r_version, r_map, r_brk, r_state and r_ldbase.
  Address first_entry() {
    constexpr std::uint64_t largest_loader = 4 << 20, max_data = 256 << 10;
    const Address loader = process_.auxiliary_value(AT_BASE).value_or(0);
    const Range nearby{loader, loader == 0 ? 0 : saturating_add(loader, largest_loader)};
    for (const Mapping& mapping : process_.mappings) {
      if (!nearby.contains(mapping.start) || !mapping.allows(may_write)) continue;
      for (std::uint64_t offset = 0; offset < std::min(mapping.size(), max_data); offset += word_size_) {
        const Address at = mapping.start + offset;
        if (word(at, 4) == loader && (word(at, 0) & UINT32_MAX) - 1 < 2 && nearby.contains(word(at, 2)))
          return word(at, 1);
      }
    }
    return 0;
  }

  /// A library's bias is its address, unless it was prelinked.
  Address start_of(Address bias, Address dynamic) {
    const Mapping* data = find_range(process_.mappings, dynamic);
    if (data == nullptr) return 0;
    if (bias != 0 && bias <= dynamic && find_range(process_.mappings, bias) != nullptr) return bias;
    constexpr std::ptrdiff_t max_mappings = 8;
    constexpr std::uint32_t elf_magic = 0x464c457f;
    for (std::ptrdiff_t back = 0; back <= std::min(max_mappings, data - process_.mappings.data()); ++back) {
      const Address start = (data - back)->start;
      if ((word(start, 0) & UINT32_MAX) == elf_magic) return start;
    }
    return 0;
  }

  const Process& process_;
  Memory& memory_;
  std::uint64_t word_size_;
};

}  // namespace

std::vector<LinkedFile> read_link_map(const Process& process, Memory& memory) {
  return LinkMapReader(process, memory).read();
}

}  // namespace inquest

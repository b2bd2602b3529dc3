#include "locate/search/address_search.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

constexpr Address page_size = 4096;

/// The name without its folder, its extension or a library's version, in lower case.
std::string stem_of(std::string_view path) {
  std::string name = to_lower(base_name(path));
  for (const std::string_view extension : {".so", ".exe", ".dll"})
    name.resize(std::min(name.size(), name.find(extension)));
  return name;
}

struct Reading {
  std::optional<Address> address;
  /// With an address, why this is another build; without, why there is none.
  std::string objection;
};

/// The kernel maps each segment from the page that holds its first byte, wherever the linker has put that.
Reading read_kernel_address(const CodeImage& image, const PastedAddress& place) {
  const std::array<Address, 3> page_sizes = {page_size, 16 << 10, 64 << 10};
  Reading reading{.objection = "its code is not at the offset that the kernel gives"};
  for (const Address page : std::span(page_sizes).first(image.architecture.instruction_alignment == 1 ? 1 : 3)) {
    for (const CodeSegment& segment : image.layout.segments) {
      const Range mapped{segment.start & -page, (segment.end + page - 1) & -page};
      const Address address = place.file_offset ? segment.start + *place.file_offset - segment.file_offset
                                                : mapped.start + place.loaded_at.value_or(0) - place.mapping->start;
      if (!segment.contains(address)) continue;
      if (mapped.size() == place.mapping->size()) return {address};
      if (!reading.address) {
        reading = {address, fmt::format("the kernel mapped {} bytes of code, and this file has {}",
                                        hex(place.mapping->size()), hex(mapped.size()))};
      }
    }
  }
  return reading;
}

Reading read_process_address(const CodeImage& image, Address address) {
  // gdb turns off address randomisation, and a position-independent program then loads at one of these.
  constexpr std::array<Address, 4> bases = {0, 0x555555554000, 0xaaaaaaaa0000, 0x56555000};
  for (const Address base : bases) {
    if ((base == 0 || image.layout.base == 0) && !image.code_at(address - base).empty()) return {address - base};
  }
  return {.objection = image.layout.base == 0 ? "it loads at any address, and the paste does not say at which; give "
                                                "MODULE+OFFSET, or a few instructions"
                                              : "it has no code at that address"};
}

Reading read_address(CodeImage& image, const PastedAddress& place) {
  const std::size_t id_size = std::min(place.build_id.size(), image.build_id.size());
  if (place.build_id.compare(0, id_size, image.build_id, 0, id_size) != 0)
    return {.objection = fmt::format("its build id is {}, not {}", image.build_id, place.build_id)};
  if (!place.function.empty()) {
    const auto start = image.find_routine(place.function);
    if (!start) return {.objection = "it has no routine, or several, named " + place.function};
    const Address address = *start + place.offset.value_or(0);
    const bool moved = place.loaded_at && image.linked && (*place.loaded_at - address) % page_size != 0;
    return {address, moved ? fmt::format("{} was at another offset in its page", place.function) : ""};
  }
  if (!image.linked) return {.objection = "it is not linked, so it has no addresses"};
  if (place.mapping) return read_kernel_address(image, place);
  if (!place.offset) return read_process_address(image, place.loaded_at.value_or(0));
  // Sanitizers count from 0 even in a program with fixed addresses.
  const Address from_base = image.layout.base + *place.offset;
  return {image.code_at(from_base).empty() ? *place.offset : from_base};
}

std::optional<Instruction> call_before(CodeImage& image, Address address) {
  const std::vector<Address> starts = image.instruction_set.instruction_starts(image, {address - 1, address});
  const auto before = starts.empty() ? std::nullopt : image.architecture.decode(image.code_at(starts[0]), starts[0]);
  return before && before->operation == Operation::call && before->end() == address ? before : std::nullopt;
}

AddressHit hit_at(CodeImage& image, const PastedAddress& place, Reading reading) {
  Address address = *reading.address;
  std::vector<std::string> notes;
  const std::vector<Address> starts = image.instruction_set.instruction_starts(image, {address, address + 1});
  if (const auto call = call_before(image, address); call && place.is_frame) {
    notes.push_back(fmt::format("{} is a return address, so this is the call before it.", place.text));
    address = call->address;
  } else if (!starts.empty() && starts.front() != address) {
    // Sanitizers and some unwinders subtract 1 from a return address, or 4 on AArch64.
    const auto around = image.architecture.decode(image.code_at(starts.front()), starts.front());
    const bool is_in_call =
        around && around->operation == Operation::call && around->end() == address + 1 && !place.mapping;
    if (!is_in_call && reading.objection.empty()) reading.objection = "the address is inside an instruction";
    address = starts.front();
  } else if (call && !place.mapping) {
    const std::vector<SourcePlace> source = image.source_at(call->address);
    notes.push_back("If this is a return address, the call is the instruction before it" +
                    (source.empty() || source[0].line == 0
                         ? "."
                         : fmt::format(", at {}:{}.", base_name(source[0].file), source[0].line)));
  }
  if (!reading.objection.empty()) notes = {fmt::format("This is probably another build: {}.", reading.objection)};
  const std::size_t length = image.instruction_set.list_instruction(image, address, address).length;
  return {{&image, address, {address, address + length}}, std::move(notes), !reading.objection.empty()};
}

class AddressSearch {
 public:
  AddressSearch(SearchedFiles& files, Warnings& warnings) : files_(files), warnings_(warnings) {}

  /// Returns how many images were wanted.
  template <typename Wanted>
  std::size_t try_images(const PastedAddress& place, const Wanted& is_wanted) {
    constexpr std::size_t max_objections = 5;
    std::size_t count = 0;
    files_.for_each([&](CodeImage& image, SearchedFiles::ImageId) {
      if (hits.size() == Hits::max_kept || !is_wanted(image)) return false;
      ++count;
      const Reading reading = read_address(image, place);
      if (reading.address && !image.code_at(*reading.address).empty()) {
        hits.push_back(hit_at(image, place, reading));
        return true;
      }
      if (objections_.size() < max_objections)
        objections_.push_back(
            fmt::format("{}: {}", image.name, reading.address ? "it has no code there" : reading.objection));
      return false;
    });
    if (hits.empty()) std::ranges::move(std::exchange(objections_, {}), std::back_inserter(warnings_));
    return count;
  }

  std::vector<AddressHit> hits;

 private:
  SearchedFiles& files_;
  Warnings& warnings_;
  std::vector<std::string> objections_;
};

}  // namespace

bool is_file_of_module(std::string_view path, std::string_view module) {
  const std::string file = stem_of(path), wanted = stem_of(module);
  // A folder of builds may have server-1.2 or server.old.
  return file.starts_with(wanted) && (file.size() == wanted.size() || contains("-.", file.substr(wanted.size(), 1)));
}

bool has_kernel_address(const CodeImage& image, const PastedAddress& place, Address address) {
  return place.mapping && read_kernel_address(image, place).address == address;
}

std::vector<AddressHit> find_address(const PastedAddress& place, SearchedFiles& files, bool are_chosen,
                                     Warnings& warnings) {
  AddressSearch search(files, warnings);
  std::size_t image_count = 0;
  const auto has_name = [&](const CodeImage& image) {
    ++image_count;
    return are_chosen || place.module.empty() || is_file_of_module(image.name, place.module) ||
           (!place.build_id.empty() && image.build_id == place.build_id);
  };
  if (search.try_images(place, has_name) > 0 || image_count == 0) return std::move(search.hits);

  // "main+0x2f" has the form of a module and an offset.
  PastedAddress in_function = place;
  in_function.function = place.module;
  const auto has_function = [&](CodeImage& image) { return image.find_routine(place.module).has_value(); };
  if (place.offset && place.function.empty() && search.try_images(in_function, has_function) > 0)
    return std::move(search.hits);

  // A program is often renamed, but an offset in a library means nothing in another file.
  const auto is_program = [](std::string_view name) {
    return !contains(name, ".so") && !contains(to_lower(name), ".dll");
  };
  const auto is_only_program = [&](const CodeImage& image) {
    return image_count == 1 && is_program(place.module) && is_program(base_name(image.name));
  };
  if (search.try_images(place, is_only_program) == 0)
    warnings.push_back(fmt::format("none of the files is named {}", base_name(place.module)));
  for (AddressHit& found : search.hits)
    found.notes.push_back(fmt::format("The paste names {}, and this file has another name.", base_name(place.module)));
  return std::move(search.hits);
}

}  // namespace inquest

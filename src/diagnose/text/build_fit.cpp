#include "diagnose/text/build_fit.h"

#include <algorithm>

#include "arch/architecture.h"
#include "diagnose/text/logged_image.h"
#include "signature/function_name.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr Address page_size = 4096;
constexpr int support_of_a_name = 2;

class FitTest {
 public:
  FitTest(const BinaryCache::NamedFile& file, BinaryCache& binaries)
      : file_(file), logged_(*file.architecture, {file.module}, binaries), image_(logged_.get()) {}

  /// Nothing if a frame contradicts the file, or the support is less than `needed`. The cheaper tests come first.
  std::optional<int> support_at(std::span<const FramePlace> frames, Address bias, int needed) {
    const auto is_named = [](const FramePlace& frame) { return !frame.function.empty() || frame.function_offset; };
    auto from_names = support_of_a_name * std::ranges::count_if(frames, is_named);
    if (std::ssize(frames) + from_names < needed) return std::nullopt;
    int total = 0;
    for (const FramePlace& frame : frames) {
      const Address address = frame.address - bias;
      if (find_range(file_.code, address) == nullptr && find_range(file_.code, address - 1) == nullptr)
        return std::nullopt;
      const bool returns = is_return_address(address);
      if (!returns && !frame.may_be_exact) return std::nullopt;
      total += returns ? 1 : 0;
    }
    for (const FramePlace& frame : frames) {
      if (total + from_names < needed) return std::nullopt;
      if (!is_named(frame)) continue;
      const auto support = support_of_name(frame, frame.address - bias);
      if (!support) return std::nullopt;
      total += *support;
      from_names -= support_of_a_name;
    }
    const auto is_possible = [&](const FramePlace& frame) {
      return is_return_address(frame.address - bias) || starts_instruction(frame.address - bias);
    };
    return total >= needed && std::ranges::all_of(frames, is_possible) ? std::optional(total) : std::nullopt;
  }

 private:
  /// Some tools print an address within the call instead.
  bool is_return_address(Address address) {
    const Architecture& architecture = image_.architecture();
    return std::ranges::any_of(std::array<Address, 3>{0, 1, architecture.instruction_alignment}, [&](Address shift) {
      return !calls_before(image_, address + shift).empty() ||
             architecture.is_signal_trampoline(image_, address + shift);
    });
  }

  bool starts_instruction(Address address) {
    const auto function = image_.function_at(address);
    if (!function) return true;
    const auto code = image_.instructions_in(*function);
    return code->empty() || code->back().address < address ||
           std::ranges::binary_search(*code, address, {}, &Instruction::address);
  }

  std::optional<int> support_of_name(const FramePlace& frame, Address address) {
    const bool is_exact = frame.may_be_exact && !is_return_address(address);
    const auto function = image_.function_at(address - (is_exact || frame.function_offset == 0U ? 0 : 1));
    if (!function) return 0;
    if (frame.function_offset && function->start == address - *frame.function_offset) return support_of_a_name;
    if (frame.function.empty()) return 0;
    const std::string name = bare_name(frame.function);
    const bool has_name = std::ranges::any_of(frames_at(image_, address - (is_exact ? 0 : 1)),
                                              [&](const Frame& there) { return bare_name(there.function) == name; });
    // The same function with another offset is another build's. Another name may only be an alias.
    if (has_name && frame.function_offset) return std::nullopt;
    return has_name ? support_of_a_name : -1;
  }

  const BinaryCache::NamedFile& file_;
  LoggedImage logged_;
  ProcessImage& image_;
};

}  // namespace

std::optional<BuildFit> fit_build(const BinaryCache::NamedFile& file, std::span<const FramePlace> frames,
                                  std::optional<Address> bias, BinaryCache& binaries) {
  constexpr int min_support_of_search = 4;
  constexpr std::uint64_t max_searched_size = 512 << 20;
  FitTest test(file, binaries);
  if (bias) {
    const auto support = test.support_at(frames, *bias, 0);
    return support ? std::optional(BuildFit{*bias, *support}) : std::nullopt;
  }
  std::optional<BuildFit> found;
  const Address first = frames.empty() ? 0 : frames.back().address;
  for (const Range& code : file.code) {
    if (frames.empty() || code.size() > max_searched_size) return std::nullopt;
    for (Address offset = 0; offset < code.size() + page_size; offset += page_size) {
      const Address tried = (first & -page_size) - (code.start & -page_size) - offset;
      const auto support = test.support_at(frames, tried, min_support_of_search);
      if (!support) continue;
      if (found) return std::nullopt;
      found = {tried, *support};
    }
  }
  return found;
}

bool has_code(const BinaryCache::NamedFile& file, Address address, ByteView code, BinaryCache& binaries) {
  LoggedImage logged(*file.architecture, {file.module}, binaries);
  // The bytes may reach past the end of a section, into padding that the file's sections do not have.
  std::size_t equal = 0;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const auto byte = logged.get().value<std::uint8_t>(address + i);
    if (byte && *byte != code[i]) return false;
    equal += byte ? 1 : 0;
  }
  return 3 * equal >= code.size();
}

}  // namespace inquest

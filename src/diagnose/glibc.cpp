#include "diagnose/glibc.h"

#include "base/text.h"
#include "diagnose/fault/emulator.h"

namespace inquest {

std::string read_abort_message(ProcessImage& image) {
  constexpr std::size_t max_length = 4096;
  const auto variable = image.runtime_symbol("__abort_msg");
  const Address buffer = variable ? image.word(*variable).value_or(0) : 0;
  // The buffer is a mapping of its own, which starts with its size.
  const auto size = image.value<std::uint32_t>(buffer);
  if (!size || *size == 0 || *size % 4096 != 0) return {};
  return std::string(trim(image.text(buffer + sizeof *size, max_length).value_or("")));
}

std::optional<std::int64_t> read_last_cpu(ProcessImage& image, const Registers& registers) {
  const auto offset_variable = image.runtime_symbol("__rseq_offset");
  const auto size_variable = image.runtime_symbol("__rseq_size");
  const auto thread = registers.get(image.architecture().thread_pointer);
  if (!offset_variable || !size_variable || !thread || image.value<std::uint32_t>(*size_variable).value_or(0) == 0) {
    return std::nullopt;
  }
  const auto offset = image.word(*offset_variable);
  // The kernel keeps the number in two fields, which agree while the area is registered.
  const auto ids = offset ? image.value<std::array<std::int32_t, 2>>(image.architecture().untagged(*thread + *offset))
                          : std::nullopt;
  if (!ids || (*ids)[0] != (*ids)[1] || (*ids)[0] < 0) return std::nullopt;
  return (*ids)[0];
}

std::optional<CpuModel> read_cpu_model(ProcessImage& image) {
  struct Features {
    std::uint32_t vendor, max_leaf, family, model, stepping, signature;
  };
  if (!image.architecture().is_x86()) return std::nullopt;
  auto address = image.runtime_symbol("_dl_x86_cpu_features");
  if (const auto getter = image.runtime_symbol("_dl_x86_get_cpu_features"); getter && !address) {
    address = Emulator::call(image, *getter, std::nullopt);
  }
  const auto features = address ? image.value<Features>(*address) : std::nullopt;
  if (!features) return std::nullopt;
  // The raw CPUID signature follows the decoded fields; they must tell the same story.
  const std::uint32_t signature = features->signature;
  const std::uint32_t base_family = signature >> 8 & 15;
  const std::uint32_t family = base_family + (base_family == 15 ? signature >> 20 & 255 : 0);
  if (family == 0 || features->family != family || (features->model & 15) != (signature >> 4 & 15) ||
      features->stepping != (signature & 15)) {
    return std::nullopt;
  }
  const std::string_view vendor = features->vendor == 1 ? "Intel" : features->vendor == 2 ? "AMD" : "other";
  return CpuModel{vendor, features->family, features->model, features->stepping};
}

}  // namespace inquest

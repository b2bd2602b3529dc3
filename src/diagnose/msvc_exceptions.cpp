#include "diagnose/msvc_exceptions.h"

#include "base/text.h"
#include "binary/demangle.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_base_classes = 64;

/// ".?AVOops@app@@" is "app::Oops".
std::string type_name(std::string_view decorated) {
  if (decorated.empty()) return {};
  const std::string whole = demangle(fmt::format("??_R0{}@8", decorated.substr(1)));
  std::string_view name = std::string_view(whole).substr(0, whole.find("`RTTI"));
  for (const std::string_view keyword : {"class ", "struct "})
    name.remove_prefix(name.starts_with(keyword) ? keyword.size() : 0);
  return std::string(trim(name));
}

}  // namespace

std::string describe_msvc_exception(ProcessImage& image, const SystemException& exception) try {
  if (exception.parameters.size() < 3) return {};
  const Architecture& architecture = image.architecture();
  const Address object = architecture.untagged(exception.parameters[1]);
  const Address throw_info = architecture.untagged(exception.parameters[2]);
  const ProcessImage::Loaded loaded = image.binary_at(throw_info);
  if (loaded.binary == nullptr) return {};

  // The tables are read from the file, since a minidump seldom holds them. Their links have 32 bits.
  const auto at = [&](Address address) {
    const Section* section = find_range(loaded.binary->sections(), address);
    return section != nullptr ? ByteReader(section->bytes, "a table").seek(address - section->start)
                              : ByteReader({}, "a table");
  };
  const auto follow = [&](Address link) {
    return at(link).read_word(4) + (architecture.pointer_size == 8 ? loaded.binary->link_base() : 0);
  };
  const Address types = follow(throw_info - loaded.bias + 12);
  const auto name_of = [&](Address type) {
    return type_name(at(follow(type + 4) + 2 * architecture.pointer_size).read_string());
  };

  std::string thrown = name_of(follow(types + 4));
  for (std::uint64_t i = 0; i < std::min(at(types).read_word(4), max_base_classes); ++i) {
    const Address type = follow(types + 4 + 4 * i);
    if (name_of(type) != "std::exception") continue;
    const auto what = image.word(object + at(type + 8).read_word(4) + architecture.pointer_size);
    if (const auto text = what ? image.text(*what, 1000) : std::nullopt) return thrown + ": " + *text;
  }
  return thrown;
} catch (const Error&) {
  return {};
}

}  // namespace inquest

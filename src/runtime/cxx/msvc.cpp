// The exceptions of Microsoft's C++ runtime. The structs are in ehdata_forceinclude.h, which ships with Visual C++.

#include "runtime/cxx/msvc.h"

#include <algorithm>

#include "base/text.h"
#include "binary/demangle.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_base_classes = 64;
constexpr std::size_t max_text_length = 1000;

/// ".?AVOops@app@@" is "app::Oops".
std::string type_name(std::string_view decorated) {
  if (decorated.empty()) return {};
  const std::string whole = demangle(fmt::format("??_R0{}@8", decorated.substr(1)));
  std::string_view name = std::string_view(whole).substr(0, whole.find("`RTTI"));
  for (const std::string_view keyword : {"class ", "struct "})
    name.remove_prefix(name.starts_with(keyword) ? keyword.size() : 0);
  return std::string(trim(name));
}

class Msvc final : public CxxAbi {
 public:
  explicit Msvc(ProcessImage& image) : image_(image) {}

  /// The parameters are a magic number, the thrown object and its ThrowInfo. This needs the binary that threw.
  std::string describe(const SystemException& exception) override try {
    // ThrowInfo::pCatchableTypeArray; CatchableType::pType and CatchableType::thisDisplacement.
    constexpr std::uint64_t type_array_offset = 12, descriptor_offset = 4, displacement_offset = 8;
    if (exception.parameters.size() < 3) return {};
    const Architecture& architecture = image_.architecture();
    const std::uint64_t word = architecture.pointer_size;
    const Address object = architecture.untagged(exception.parameters[1]);
    const Address throw_info = architecture.untagged(exception.parameters[2]);
    const ProcessImage::Loaded loaded = image_.binary_at(throw_info);
    if (loaded.binary == nullptr) return {};

    // The tables are read from the file, since a minidump seldom holds them.
    const auto at = [&](Address address) {
      const Section* section = find_range(loaded.binary->sections(), address);
      return section != nullptr ? ByteReader(section->bytes, "a table").seek(address - section->start)
                                : ByteReader({}, "a table");
    };
    // Their pointers have 32 bits. In a 64-bit program they are relative to the image base.
    const auto follow = [&](Address link) {
      return at(link).read_word(4) + (word == 8 ? loaded.binary->link_base() : 0);
    };
    // TypeDescriptor::name follows two pointers.
    const auto name_of = [&](Address type) {
      return type_name(at(follow(type + descriptor_offset) + 2 * word).read_string());
    };

    // A CatchableTypeArray is a count, and then the thrown type followed by its bases.
    const Address types = follow(throw_info - loaded.bias + type_array_offset);
    std::string thrown = name_of(follow(types + 4));
    for (std::uint64_t i = 0; i < std::min(at(types).read_word(4), max_base_classes); ++i) {
      const Address type = follow(types + 4 + 4 * i);
      if (name_of(type) != "std::exception") continue;
      // std::exception (vcruntime_exception.h) keeps a pointer to its text just after its vtable pointer.
      const auto pointer = image_.word(object + at(type + displacement_offset).read_word(4) + word);
      if (const auto text = pointer ? image_.text(*pointer, max_text_length) : std::nullopt)
        return thrown + ": " + *text;
    }
    return thrown;
  } catch (const Error&) {
    return {};
  }

 private:
  ProcessImage& image_;
};

}  // namespace

std::unique_ptr<CxxAbi> detect_msvc(ProcessImage& image, Libc& /*libc*/) {
  return image.process().system == System::windows ? std::make_unique<Msvc>(image) : nullptr;
}

}  // namespace inquest

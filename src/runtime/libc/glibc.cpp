// glibc's private state, reached through exported symbols and the thread pointer, so no debug information is needed.
// File names in the comments are those of glibc's source.

#include "runtime/libc/glibc.h"

#include <array>

#include "arch/emulator.h"
#include "base/text.h"
#include "runtime/libc/glibc_locks.h"
#include "runtime/libc/glibc_stdio.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

class Glibc final : public Libc {
 public:
  explicit Glibc(ProcessImage& image) : image_(image), architecture_(image.architecture()) {}

  /// __abort_msg points at a struct abort_msg_s (include/stdlib.h): a size, then the text. The struct has a mapping of
  /// its own, so the size is a whole number of pages.
  std::string abort_message() override {
    constexpr std::size_t max_length = 4096;
    constexpr std::uint32_t page_size = 4096;
    const auto variable = find_runtime_symbol(image_, "__abort_msg");
    const Address buffer = variable ? image_.word(*variable).value_or(0) : 0;
    const auto size = image_.value<std::uint32_t>(buffer);
    if (!size || *size == 0 || *size % page_size != 0) return {};
    return std::string(trim(image_.text(buffer + sizeof *size, max_length).value_or("")));
  }

  std::vector<std::string> error_output(Range stack) override { return read_error_output(image_, stack); }

  std::optional<Wait> identify_wait(const FutexCall& call) override {
    if (!locks_) locks_.emplace(image_);
    return locks_->identify_wait(call);
  }

  /// tcbhead_t (sysdeps/*/nptl/tls.h) points at the dynamic thread vector, an array of dtv_t (sysdeps/generic/dl-dtv.h)
  /// indexed by module id. The pointer is the first word of tcbhead_t in TLS variant I, and the second in variant II.
  std::optional<Address> thread_local_address(Address thread_pointer, std::uint64_t module_id,
                                              std::uint64_t offset) override {
    const std::uint64_t word = architecture_.pointer_size;
    const std::uint64_t dtv_offset = architecture_.tls_variant == TlsVariant::below_thread_pointer ? word : 0;
    const auto block = image_.word(image_.word(thread_pointer + dtv_offset).value_or(0) + 2 * word * module_id);
    const std::uint64_t unallocated = architecture_.wrapped(UINT64_MAX);
    return block && *block != unallocated ? std::optional(*block + offset) : std::nullopt;
  }

  /// tcbhead_t::stack_guard, in sysdeps/x86_64/nptl/tls.h and sysdeps/i386/nptl/tls.h. Other CPUs use a global.
  bool is_stack_guard(const Operand& operand) const override {
    return operand.segment == architecture_.thread_pointer && operand.value == 5ULL * architecture_.pointer_size;
  }

  /// Since glibc 2.35 each thread has a struct rseq (Linux's include/uapi/linux/rseq.h), at __rseq_offset from its
  /// thread pointer. Its first two fields, cpu_id_start and cpu_id, are equal while it is registered with the kernel.
  std::optional<std::int64_t> last_cpu(const Registers& registers) override {
    const auto offset_variable = find_runtime_symbol(image_, "__rseq_offset");
    const auto size_variable = find_runtime_symbol(image_, "__rseq_size");
    const auto thread = registers.get(architecture_.thread_pointer);
    if (!offset_variable || !size_variable || !thread || image_.value<std::uint32_t>(*size_variable).value_or(0) == 0)
      return std::nullopt;

    const auto offset = image_.word(*offset_variable);
    const auto ids =
        offset ? image_.value<std::array<std::int32_t, 2>>(architecture_.untagged(*thread + *offset)) : std::nullopt;
    if (!ids || (*ids)[0] != (*ids)[1] || (*ids)[0] < 0) return std::nullopt;
    return (*ids)[0];
  }

  std::optional<CpuModel> cpu_model() override {
    // The start of struct cpu_features (sysdeps/x86/include/cpu-features.h, since glibc 2.33): its struct
    // cpu_features_basic, and then EAX of CPUID leaf 1.
    struct Features {
      std::uint32_t kind, max_cpuid, family, model, stepping, signature;
    };
    constexpr std::uint32_t kind_intel = 1, kind_amd = 2;
    if (!architecture_.has_cpuid) return std::nullopt;
    auto address = find_runtime_symbol(image_, "_dl_x86_cpu_features");
    if (const auto getter = find_runtime_symbol(image_, "_dl_x86_get_cpu_features"); getter && !address)
      address = Emulator::call(image_, *getter, std::nullopt);
    const auto features = address ? image_.value<Features>(*address) : std::nullopt;
    if (!features) return std::nullopt;

    // The layout is believed only if the decoded fields agree with the raw signature.
    const std::uint32_t signature = features->signature;
    const std::uint32_t base_family = signature >> 8 & 15;
    const std::uint32_t family = base_family + (base_family == 15 ? signature >> 20 & 255 : 0);
    if (family == 0 || features->family != family || (features->model & 15) != (signature >> 4 & 15) ||
        features->stepping != (signature & 15)) {
      return std::nullopt;
    }
    const std::string_view vendor = features->kind == kind_intel ? "Intel"
                                    : features->kind == kind_amd ? "AMD"
                                                                 : "other";
    return CpuModel{vendor, features->family, features->model, features->stepping};
  }

 private:
  ProcessImage& image_;
  const Architecture& architecture_;
  std::optional<GlibcLocks> locks_;
};

}  // namespace

std::unique_ptr<Libc> detect_glibc(ProcessImage& image) {
  return image.process().system == System::gnu_linux ? std::make_unique<Glibc>(image) : nullptr;
}

}  // namespace inquest

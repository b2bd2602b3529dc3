#include <algorithm>

#include "base/text.h"
#include "dump/core/core_notes.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

using minidump::StreamType;

const Architecture& architecture_of(minidump::ProcessorArchitecture processor) {
  const auto number = static_cast<std::uint16_t>(processor);
  if (const Architecture* known = architecture_of_minidump_processor(number)) return *known;
  fail("the minidump is from another kind of CPU (number {}); x86, x86-64 and ARM64 can be read", number);
}

/// The value in a line such as "Pid:\t12" or "model name\t: Xeon".
std::string field_of(const Bytes& text, std::string_view name, char separator = ':') {
  for (const std::string_view line : split(as_text(text), '\n')) {
    const std::size_t at = line.find(separator);
    if (at == std::string_view::npos || trim(line.substr(0, at)) != name) continue;
    const std::string_view value = trim(line.substr(at + 1));
    return std::string(value.size() > 1 && value.starts_with('"') ? value.substr(1, value.size() - 2) : value);
  }
  return {};
}

void add_label(Process& process, const char* key, const std::string& value) {
  if (!value.empty()) process.labels[key] = value;
}

std::string cpuid_model(const minidump::SystemInfo& info) {
  const std::string_view vendor(info.CPU.X86.VendorID, sizeof info.CPU.X86.VendorID);
  // A 64-bit Windows puts feature bits where the vendor would be.
  const bool has_vendor = std::ranges::all_of(vendor, [](char c) { return is_letter(c) || c == ' '; });
  return fmt::format("{}family {} model {} stepping {}", has_vendor ? std::string(vendor) + " " : "",
                     int{info.ProcessorLevel}, info.ProcessorRevision >> 8, info.ProcessorRevision & 0xff);
}

/// Breakpad's text is uname's: "Linux 6.1.0-18-amd64 #1 SMP ...". Crashpad's starts after the numbers, which it stores
/// as the system's version: "-18-amd64 #1 SMP ...".
std::string kernel_release(const std::string& text, const std::string& version) {
  const std::vector<std::string_view> words = split_words(text);
  if (words.size() > 1 && words[0] == "Linux") return std::string(words[1]);
  if (words.empty() || version == "0.0.0") return {};
  return is_digit(words[0].front()) ? std::string(words[0])
                                    : version + std::string(words[0].starts_with('#') ? "" : words[0]);
}

void read_linux_details(MinidumpStreams& streams, Process& process) {
  const Bytes status = streams.read(StreamType::LinuxProcStatus);
  process.pid = parse_integer(field_of(status, "Tgid")).value_or(process.pid);
  process.command = field_of(status, "Name");
  constexpr std::size_t max_command_line = 16 << 10;
  const Bytes arguments = streams.read(StreamType::LinuxCMDLine);
  for (ByteReader reader(ByteView(arguments).first(std::min(arguments.size(), max_command_line)), "");
       reader.remaining() > 0;)
    process.command_line.emplace_back(reader.read_string());
  add_label(process, "cpu_model", field_of(streams.read(StreamType::LinuxCPUInfo), "model name"));
  const Bytes release = streams.read(StreamType::LinuxLSBRelease);
  for (const char* key : {"DISTRIB_DESCRIPTION", "PRETTY_NAME"})
    add_label(process, "system", field_of(release, key, '='));

  process.auxiliary = read_auxiliary_vector(streams.read(StreamType::LinuxAuxv), process.architecture->pointer_size);
}

}  // namespace

void read_system(MinidumpStreams& streams, Process& process) {
  const Bytes bytes = streams.read(StreamType::SystemInfo);
  const auto info = ByteReader(bytes, "the minidump's system information").read<minidump::SystemInfo>();
  process.architecture = &architecture_of(info.ProcessorArch);
  const std::string version =
      fmt::format("{}.{}.{}", unsigned{info.MajorVersion}, unsigned{info.MinorVersion}, unsigned{info.BuildNumber});
  const minidump::OSPlatform platform = info.PlatformId;
  if (platform == minidump::OSPlatform::Win32NT || platform == minidump::OSPlatform::Win32Windows) {
    process.system = System::windows;
    add_label(process, "system", "Windows " + version);
  } else if (platform == minidump::OSPlatform::MacOSX || platform == minidump::OSPlatform::IOS) {
    process.system = System::macos;
    add_label(process, "system", (platform == minidump::OSPlatform::IOS ? "iOS " : "macOS ") + version);
  } else if (platform == minidump::OSPlatform::Linux || platform == minidump::OSPlatform::Android) {
    add_label(process, "system", platform == minidump::OSPlatform::Linux ? "Linux" : "Android");
    add_label(process, "kernel", kernel_release(streams.read_string(info.CSDVersionRVA), version));
  } else {
    fail("the minidump is from another system (number {}); Windows, Linux and macOS can be read",
         hex(static_cast<unsigned>(platform)));
  }
  if (process.architecture->has_cpuid && info.ProcessorLevel != 0) add_label(process, "cpu_model", cpuid_model(info));
  if (streams.header().TimeDateStamp != 0) process.time = streams.header().TimeDateStamp;
}

void read_process_details(MinidumpStreams& streams, Process& process) {
  if (const Bytes misc = streams.read(StreamType::MiscInfo); !misc.empty()) {
    ByteReader reader(misc, "the process information");
    const bool has_pid = (reader.seek(4).read_word(4) & 1) != 0;
    if (has_pid) process.pid = reader.read<std::uint32_t>();
  }
  if (process.system == System::gnu_linux) read_linux_details(streams, process);
}

}  // namespace inquest

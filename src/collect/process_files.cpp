#include "collect/process_files.h"

#include <elf.h>
#include <fcntl.h>

#include <filesystem>
#include <set>

#include "dump/core/core_notes.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

constexpr std::size_t max_mapped_files = 900;

std::string link_text(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored).string();
}

/// Files in /proc report a size of 0, so they are refused without being read.
bool is_binary(const File& file) {
  Elf32_Ehdr header{};
  if (file.size() < sizeof header || file.read_at(0, writable_bytes(header)) != sizeof header) return false;
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         (header.e_type == ET_EXEC || header.e_type == ET_DYN || header.e_type == ET_REL);
}

}  // namespace

ProcessFiles::ProcessFiles(ThreadId pid, const std::string& sysroot) {
  if (pid == 0 || !sysroot.empty()) {
    root_ = open_folder(sysroot.empty() ? "/" : sysroot);
    if (!sysroot.empty()) links_ = Links::follow_inside;
    return;
  }
  const ThreadId thread = live_thread_of(pid);
  const std::string process = fmt::format("/proc/{}/", thread);
  root_ = open_folder(process + "root");
  mounts_ = File(::open((process + "ns/mnt").c_str(), O_RDONLY | O_CLOEXEC));
  // The kernel's links lead to the files that were mapped, even if those have been deleted.
  const std::string root_path = link_text(process + "root");
  hold(process + "exe", root_path);
  std::set<std::string> tried;
  for (const Mapping& mapping : read_mappings(thread)) {
    if (mapping.allows(may_execute) && mapped_.size() < max_mapped_files && tried.insert(mapping.path).second)
      hold(fmt::format("{}map_files/{:x}-{:x}", process, mapping.start, mapping.end), root_path);
  }
}

void ProcessFiles::hold(const std::string& link, const std::string& root_path) {
  std::string path = without_deleted_mark(link_text(link));
  // After chroot, the core's paths start at the process's root, but these links' paths start at the collector's root.
  if (root_path != "/" && path.starts_with(root_path + "/")) path.erase(0, root_path.size());
  if (auto file = File::open_regular(link)) mapped_.try_emplace(path, std::move(*file));
}

std::optional<File> ProcessFiles::open(const std::string& path) const {
  const auto held = mapped_.find(path);
  std::optional<File> file = held != mapped_.end() ? File(fcntl(held->second.descriptor(), F_DUPFD_CLOEXEC, 3))
                                                   : open_inside(root_, path, links_);
  try {
    if (file && is_binary(*file)) return file;
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace inquest

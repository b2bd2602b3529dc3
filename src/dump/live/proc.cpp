#include "dump/live/proc.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/scanner.h"
#include "dump/core/core_notes.h"

namespace inquest {

std::string read_proc(ThreadId pid, const std::string& name) {
  try {
    return read_file(fmt::format("/proc/{}/{}", pid, name), 1 << 30);
  } catch (const Error&) {
    return {};
  }
}

std::vector<std::int64_t> numbers_in_folder(const std::string& path) {
  std::vector<std::int64_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    if (const auto number = parse_integer(base_name(entry->path().native()))) numbers.push_back(*number);
  }
  return numbers;
}

std::vector<ThreadId> list_threads(ThreadId pid) {
  return numbers_in_folder(fmt::format("/proc/{}/task", pid));
}

std::vector<ThreadId> list_processes() {
  return numbers_in_folder("/proc");
}

std::string read_proc_link(ThreadId pid, const std::string& name) {
  std::error_code ignored;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", pid, name), ignored);
}

ThreadId live_thread_of(ThreadId pid) {
  if (!read_proc_link(pid, "exe").empty()) return pid;
  for (const ThreadId thread : list_threads(pid)) {
    if (!read_proc_link(thread, "exe").empty()) return thread;
  }
  return pid;
}

bool has_ended(ThreadId pid) {
  const char state = read_status(pid, pid).state;
  return state == '?' || (state == 'Z' && list_threads(pid).size() <= 1);
}

std::multimap<ThreadId, ThreadId> children_by_parent() {
  std::multimap<ThreadId, ThreadId> children;
  for (const ThreadId pid : list_processes()) children.emplace(read_stat(pid, pid).parent, pid);
  return children;
}

std::vector<Mapping> read_mappings(ThreadId pid) {
  return parse_mappings(read_proc(pid, "maps"));
}

std::vector<Mapping> parse_mappings(std::string_view maps) {
  std::vector<Mapping> mappings;
  for (const std::string_view text : split(maps, '\n')) {
    Scanner line(text);
    const auto field = [&] {
      line.skip_spaces();
      return line.word();
    };
    const auto start = parse_hex(line.hex_digits());
    const auto end = line.skip("-") ? parse_hex(line.hex_digits()) : std::nullopt;
    const std::string_view flags = field();
    if (!start || !end || flags.size() < 3) continue;
    Mapping& mapping = mappings.emplace_back(Mapping{{*start, *end}, 0});
    mapping.permissions =
        (flags[0] == 'r' ? may_read : 0) | (flags[1] == 'w' ? may_write : 0) | (flags[2] == 'x' ? may_execute : 0);
    mapping.file_offset = parse_hex(field()).value_or(0);
    field();
    field();
    if (const std::string_view path = trim(line.rest()); path.starts_with('/'))
      mapping.path = without_deleted_mark(path);
  }
  return mappings;
}

ThreadStatus read_status(ThreadId pid, ThreadId thread) {
  ThreadStatus status{.inner_id = thread};
  const std::string text = read_proc(pid, fmt::format("task/{}/status", thread));
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view key = line.substr(0, line.find(':'));
    const std::string_view value = trim(line.substr(std::min(line.size(), key.size() + 1)));
    const auto last_number = [&] { return parse_integer(value.substr(value.find_last_of(" \t") + 1)).value_or(0); };
    if (key == "Name") status.name = value;
    if (key == "State" && !value.empty()) status.state = value.front();
    if (key == "Tgid") status.group = last_number();
    if (key == "NSpid") status.inner_id = last_number();
    if (key == "TracerPid") status.tracer = last_number();
    if (key == "voluntary_ctxt_switches") status.sleeps = last_number();
  }
  return status;
}

ThreadStat read_stat(ThreadId pid, ThreadId thread) {
  // The fields of proc_pid_stat(5), counted from the state; and PF_FORKNOEXEC.
  constexpr std::size_t parent = 1, flags = 6, user_time = 11, system_time = 12, start_of_stack = 25;
  constexpr std::int64_t forked_without_exec = 0x40;
  const std::string text = read_proc(pid, fmt::format("task/{}/stat", thread));
  const std::vector<std::string_view> fields = split_words(std::string_view(text).substr(text.rfind(')') + 1));
  const auto number = [&](std::size_t index) {
    return index < fields.size() ? parse_integer(fields[index]).value_or(0) : 0;
  };
  return {number(parent), (number(flags) & forked_without_exec) != 0, number(user_time) + number(system_time),
          static_cast<Address>(number(start_of_stack))};
}

bool has_own_root(ThreadId pid) {
  const auto differs = [pid](const char* name) {
    struct stat ours{};
    struct stat theirs{};
    return stat(fmt::format("/proc/self/{}", name).c_str(), &ours) == 0 &&
           stat(fmt::format("/proc/{}/{}", pid, name).c_str(), &theirs) == 0 &&
           (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
  };
  return differs("root") || differs("ns/mnt");
}

}  // namespace inquest

#include "app/gdb/gdb_core.h"

#include <unistd.h>

#include <algorithm>

#include "app/cases/dump_input.h"
#include "app/cases/show.h"
#include "arch/architecture.h"
#include "dump/core/core_writer.h"
#include "dump/core/elf_core.h"
#include "input/remote_file.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

/// A name by which a child can open an unnamed file.
std::string path_of(const File& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.descriptor());
}

/// Pages of zeros are left as holes, as the kernel leaves them.
File copy_of(Stream& stream) {
  File copy = File::temporary();
  Bytes piece(64 << 10);
  off_t size = 0;
  while (const std::size_t filled = stream.read(piece)) {
    const ByteView bytes = ByteView(piece).first(filled);
    if (std::ranges::any_of(bytes, std::identity()) && lseek(copy.descriptor(), size, SEEK_SET) == size)
      copy.write(bytes);
    size += static_cast<off_t>(filled);
  }
  if (ftruncate(copy.descriptor(), size) != 0) fail("its temporary copy could not be written");
  return copy;
}

int signal_number(const std::string& name) {
  constexpr int last_signal = 64;
  for (int number = 1; number <= last_signal; ++number) {
    if (signal_name(number) == name) return number;
  }
  return 0;
}

/// Puts the crashing thread first, as it was before any handler ran.
void go_back_to_fault(Process& process, const Derived& derived) {
  const auto crashing = derived.threads.empty()
                            ? process.threads.end()
                            : std::ranges::find(process.threads, derived.threads.front().id, &Thread::id);
  if (crashing == process.threads.end()) return;
  const Architecture& architecture = *process.architecture;
  const bool has_moved = crashing->registers.get(architecture.pc) != derived.registers.get(architecture.pc);
  if (has_moved || crashing != process.threads.begin()) process.vector_registers.clear();
  if (has_moved) {
    crashing->registers = derived.registers;
    process.signal = SignalInfo{.number = signal_number(derived.signal), .address = derived.fault_address};
    // gdb shows the address only for a code that a fault gives. The first is the usual one for each signal.
    if (derived.fault_address) process.signal->code = 1;
  }
  std::rotate(process.threads.begin(), crashing, crashing + 1);
}

void rebuild(Snapshot snapshot, GdbCore& core) {
  if (snapshot.process.system != System::gnu_linux)
    fail("it is from Windows or macOS, and gdb reads only Linux's dumps");
  go_back_to_fault(snapshot.process, core.analysed.derived);
  core.copy = File::temporary();
  write_core(snapshot, core.copy);
  core.path = path_of(core.copy);
  core.is_rebuilt = true;
}

}  // namespace

GdbCore core_for_gdb(const std::string& dump_or_id, const std::string& store, Analyser& analyser) {
  std::optional<Case> stored = load_unless_file(dump_or_id, store);
  const CrashGuard working(dump_or_id);
  return with_context(dump_or_id, [&] {
    GdbCore core;
    if (stored) {
      core.analysed = std::move(*stored);
      rebuild(snapshot_of_case(core.analysed.id, core.analysed.observed), core);
      return core;
    }
    core.path = dump_or_id;
    OpenInput input = open_one_input(core.path);
    const bool is_core = looks_like_core(input.stream->start());
    const bool is_plain = input.plain && core.path != "-" && File::open_regular(core.path);
    if (!is_plain && looks_like_dump(input.stream->start())) {
      core.copy = copy_of(*input.stream);
      core.path = path_of(core.copy);
      input = open_input(File::open(core.path), "");
    }
    core.analysed = analyser.analyse_dump(std::move(input), is_url(dump_or_id) ? name_of_url(dump_or_id) : dump_or_id);
    if (!is_core) rebuild(read_dump(open_input(core.path)), core);
    return core;
  });
}

}  // namespace inquest

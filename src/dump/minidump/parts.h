#pragma once

#include <vector>

#include "arch/architecture.h"
#include "dump/core/core_memory.h"
#include "dump/minidump/streams.h"
#include "model/process.h"

namespace inquest {

// Each adds one part of a minidump to the process, and throws on damage after adding what came before it.

/// The CPU and the system, on which every other part depends.
void read_system(MinidumpStreams& streams, Process& process);
/// The process id, the CPU's model and, on Linux, the auxiliary vector.
void read_process_details(MinidumpStreams& streams, Process& process);

void read_threads(MinidumpStreams& streams, Process& process, std::vector<CoreSegment>& stacks);
void read_thread_names(MinidumpStreams& streams, Process& process);

/// Also moves the crashing thread to the front, and gives it the registers that it had at the exception.
void read_exception(MinidumpStreams& streams, Process& process);

void read_modules(MinidumpStreams& streams, Process& process);

void list_memory(MinidumpStreams& streams, std::vector<CoreSegment>& memory);
std::vector<CoreSegment> without_overlaps(std::vector<CoreSegment> memory);
void read_memory_map(MinidumpStreams& streams, Process& process);
/// For a dump without a memory map: its modules, and the memory that it holds.
void infer_memory_map(const std::vector<CoreSegment>& memory, Process& process);

}  // namespace inquest

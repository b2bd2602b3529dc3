#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// The dump's writable memory, smallest mapping first, up to a total that keeps a search under a tenth of a second.
/// The main stack's arguments and environment are left out.
std::vector<Range> searchable_memory(const ProcessImage& image);

/// Calls `visit` with each address in the ranges at which the dump holds these bytes, until it returns false.
void search_memory(const ProcessImage& image, const std::vector<Range>& ranges, std::string_view bytes,
                   const std::function<bool(Address)>& visit);

/// The addresses of the words of a thread's static thread-local storage, nearest to the thread pointer first.
std::vector<Address> thread_local_slots(const ProcessImage& image, const Registers& registers, std::uint64_t size);

}  // namespace inquest

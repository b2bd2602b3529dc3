#include "app/cases/dump_formats.h"

#include <array>

#include "dump/core/elf_core.h"
#include "dump/minidump/minidump.h"

namespace inquest {
namespace {

struct DumpFormat {
  bool (*recognises)(std::string_view start);
  Snapshot (*read)(OpenInput input);
};

constexpr std::array formats = {DumpFormat{looks_like_core, read_core}, DumpFormat{looks_like_minidump, read_minidump}};

const DumpFormat* format_of(std::string_view start) {
  for (const DumpFormat& format : formats) {
    if (format.recognises(start)) return &format;
  }
  return nullptr;
}

}  // namespace

bool looks_like_dump(std::string_view start) {
  return format_of(start) != nullptr;
}

Snapshot read_dump(OpenInput input) {
  const DumpFormat* format = format_of(input.stream->start());
  // For an unknown format, `read_core` throws an error that says what the input is.
  return format != nullptr ? format->read(std::move(input)) : read_core(std::move(input));
}

}  // namespace inquest

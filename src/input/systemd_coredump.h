#pragma once

#include <map>
#include <string>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

using Attributes = std::map<std::string, std::string>;

/// Those of a file's extended attributes that `systemd_coredump_facts` reads.
Attributes extended_attributes(const File& file);

/// What a name such as core.COMMAND.UID.BOOT.PID.TIME.zst and the user.coredump attributes say; nothing for other
/// files.
WrapperFacts systemd_coredump_facts(std::string_view path, const Attributes& attributes);

}  // namespace inquest

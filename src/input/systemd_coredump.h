#pragma once

#include <map>
#include <string>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

using Attributes = std::map<std::string, std::string>;

/// Reads the extended attributes that `systemd_coredump_facts` uses.
Attributes extended_attributes(const File& file);

/// The id of the boot in a name of systemd-coredump's; empty for any other name.
std::string boot_id_in(std::string_view path);

/// Parses a name such as core.COMMAND.UID.BOOT.PID.TIME.zst and the user.coredump attributes. Other files give no
/// facts.
WrapperFacts systemd_coredump_facts(std::string_view path, const Attributes& attributes);

}  // namespace inquest

#pragma once

#include <span>

namespace inquest {

/// The SQL that makes each version of the database from the one before. Their number is the latest version.
using Migrations = std::span<const char* const>;

Migrations released_migrations();

}  // namespace inquest

#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "model/case.h"

namespace inquest {

/// The plain text fields of a case's line.
constexpr auto line_text_fields = std::to_array<std::pair<std::string_view, std::string Derived::*>>({
    {"program", &Derived::program},
    {"mechanism", &Derived::mechanism},
    {"site", &Derived::site},
    {"site_module", &Derived::site_module},
    {"suspect_module", &Derived::suspect_module},
    {"signal", &Derived::signal},
    {"signal_code", &Derived::signal_code},
    {"message", &Derived::message},
    {"summary", &Derived::summary},
});

/// The members of `identity`, which a case has if it lost its `derived` part on a full spool.
constexpr auto line_identity_fields = std::to_array<std::pair<std::string_view, std::string BugIdentity::*>>(
    {{"program", &BugIdentity::program}, {"code", &BugIdentity::code}, {"check", &BugIdentity::check}});

}  // namespace inquest

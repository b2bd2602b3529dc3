#pragma once

#include <functional>
#include <string>

#include "collect/collector.h"

namespace inquest {

/// Watches, reports and forwards until the process is ended, which is safe at any moment.
[[noreturn]] void run_daemon(const Collector& collector, const CollectSettings& settings,
                             const std::function<void(const std::string&)>& log);

}  // namespace inquest

#include <absl/base/internal/raw_logging.h>
#include <absl/debugging/failure_signal_handler.h>
#include <absl/debugging/symbolize.h>
#include <absl/status/statusor.h>

#include "modes.h"

// Debian 12's Abseil has only the raw checks.
#if __has_include(<absl/log/check.h>)
#include <absl/log/check.h>
#include <absl/log/log.h>
#else
#include <iostream>
#define CHECK_LT(a, b) std::cerr
#define LOG(severity) std::cerr
#endif

SEPARATE void spend_budget() {
  ABSL_RAW_CHECK(hide(0) > 1, "the budget is spent");
  sink = 1;
}

// The compiler ends this with a jump to the logger.
SEPARATE void close_account() {
  ABSL_RAW_CHECK(hide(0) > 1, "the account is in debt");
}

SEPARATE void load_profile() {
  const absl::StatusOr<int> profile = absl::NotFoundError("no profile 31");
  sink = profile.value();
}

SEPARATE void pick_replica() {
  CHECK_LT(hide(6), 3) << "too few replicas";
  sink = 1;
}

SEPARATE void stop_writer() {
  LOG(FATAL) << "the writer lost lease " << hide(88);
}

int main(int argc, char** argv) {
  absl::InitializeSymbolizer(argv[0]);
  absl::InstallFailureSignalHandler({});
  return run_mode(argc, argv,
                  {MODE(spend_budget), MODE(close_account), MODE(load_profile), MODE(pick_replica), MODE(stop_writer)});
}

// folly is not in Debian, so the linter sees only an empty file.
#if __has_include(<folly/lang/SafeAssert.h>)

#include <folly/lang/SafeAssert.h>
#include <folly/logging/xlog.h>

#include "modes.h"

SEPARATE void reserve_slot() {
  const int slots = hide(0);
  FOLLY_SAFE_CHECK(slots > 0, "no slot is free");
  sink = 1;
}

SEPARATE void route_packet() {
  XCHECK(hide(0) == 1) << "no route to rack " << hide(17);
  sink = 1;
}

SEPARATE void drop_link() {
  XLOG(FATAL) << "link " << hide(2) << " is down";
}

int main(int argc, char** argv) {
  return run_mode(argc, argv, {MODE(reserve_slot), MODE(route_packet), MODE(drop_link)});
}

#endif

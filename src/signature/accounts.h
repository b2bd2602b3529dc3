#pragma once

// One crash can have several accounts: a dump, the program's own trace, the kernel's line, a supervisor's.

#include <string>

#include "model/case.h"

namespace inquest {

/// One sentence for a case from a log, from its mechanism and its site.
std::string summarise_account(const Derived& derived);

/// How much a case from a log says. Compare it only with another.
int detail_of(const Derived& derived);

/// The more detailed of two logs' accounts of one crash, with what only the other knows. `earlier` wins a tie.
Derived combine_accounts(Derived earlier, Derived later);

}  // namespace inquest

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace inquest {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

/// A name from the user database, or a number.
Account find_account(const std::string& name);

/// Permanent. Root becomes `account`; any user loses all capabilities, and gets no_new_privs.
void give_up_privileges(Account account);

void close_descriptors_except(const std::vector<int>& kept);

/// While this object exists, root accesses files with the permissions of `account`, so that the account cannot
/// redirect root to other files.
class ActingAs {
 public:
  explicit ActingAs(Account account);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  bool is_root_;
  Account before_;
};

}  // namespace inquest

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

/// For good: root becomes `account`, and anyone loses every capability and the means to gain one.
void give_up_privileges(Account account);

void close_descriptors_except(const std::vector<int>& kept);

/// While it lives, root uses files with only the rights of `account`, and so cannot be led astray in its folders.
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

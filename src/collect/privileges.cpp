#include "collect/privileges.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace inquest {
namespace {

/// True in a user namespace that maps a single id, as in a rootless container.
bool is_only_user() {
  const std::string map = read_file("/proc/self/uid_map", 1 << 16);
  const std::vector<std::string_view> words = split_words(map);
  return words.size() == 3 && words[2] == "1";
}

}  // namespace

Account find_account(const std::string& name) {
  if (const passwd* entry = getpwnam(name.c_str())) return {entry->pw_uid, entry->pw_gid};
  // A minimal container image may have no user database.
  const auto number = name == "nobody" ? 65534 : parse_integer(name);
  if (!number || *number < 0 || *number > INT32_MAX) fail("--user {}: there is no such user", name);
  return {static_cast<uid_t>(*number), static_cast<gid_t>(*number)};
}

void give_up_privileges(Account account) {
  if (geteuid() == 0 && account.user != 0 && !is_only_user()) {
    if (setgroups(0, nullptr) != 0 || setresgid(account.group, account.group, account.group) != 0 ||
        setresuid(account.user, account.user, account.user) != 0)
      fail("cannot become user {}: {}", account.user, system_error_text());
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (syscall(SYS_capset, &header, none.data()) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    fail("cannot give up privileges: {}", system_error_text());
  // The account's other processes must not read the dump through this one, and a crash here must not start collect.
  prctl(PR_SET_DUMPABLE, 0);
  // Changing the user clears the parent-death signal.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void close_descriptors_except(const std::vector<int>& kept) {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    open.push_back(static_cast<int>(parse_integer(entry.path().filename().string()).value_or(-1)));
  for (const int descriptor : open) {
    if (descriptor > STDERR_FILENO && std::find(kept.begin(), kept.end(), descriptor) == kept.end()) close(descriptor);
  }
}

ActingAs::ActingAs(Account account) : is_root_(geteuid() == 0) {
  if (is_root_) before_ = {static_cast<uid_t>(setfsuid(account.user)), static_cast<gid_t>(setfsgid(account.group))};
}

ActingAs::~ActingAs() {
  if (!is_root_) return;
  setfsuid(before_.user);
  setfsgid(before_.group);
}

}  // namespace inquest

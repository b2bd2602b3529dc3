#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/case.h"

namespace inquest {

/// What can show that two accounts are of one crash. docs/logs.md gives the rules.
struct Sighting {
  /// The account's own id, and that of the case that stands for it.
  std::string id;
  std::string holder;
  /// Not set for a dump.
  std::optional<TextAccount> account;
  int detail = 0;
  std::string path;
  std::string host;
  std::optional<Time> time;
  /// The time is that of the crash itself, rather than of a file or of another line.
  bool is_time_exact = false;
  /// 0 where not known.
  std::int64_t pid = 0;
  std::int64_t thread = 0;
  Address thread_pointer = 0;
  std::string program;
  std::string signal;
  std::string mechanism;
  std::string site;
  std::string message;
  bool has_stack = false;
  /// The pages of the crashing stack's code, if they were placed at random. The first few are the most telling.
  std::vector<Address> code_pages;
};

/// What only a dump's observed part, or its CPU, can say.
struct DumpedProcess {
  ThreadId pid = 0;
  Address thread_pointer = 0;
};

Sighting sighting_of(const std::string& id, const Circumstances& circumstances, const Derived& derived,
                     const DumpedProcess& dump = {});

/// Whether something rules out that the two are one crash.
bool are_distinct(const Sighting& one, const Sighting& other);

/// How strongly two sightings that are not distinct point to one crash; 0 if nothing does. The larger value wins.
std::int64_t likeness(const Sighting& one, const Sighting& other);

/// Keys under which to file a sighting, and under which to look for the others of its crash.
std::vector<std::string> marks_of(const Sighting& sighting);
std::vector<std::string> marks_to_look_up(const Sighting& sighting);

}  // namespace inquest

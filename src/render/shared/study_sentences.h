#pragma once

#include <string>
#include <vector>

#include "render/shared/study_words.h"

namespace inquest {

/// Where a finding's rate is raised: "with batch old", "on host h17", "since build 1.250.0".
std::string circumstance(const Finding& finding);
/// What a finding does, to follow a cluster's name: "fails 17 times as often with batch old (14 to 21); about 3,470
/// of its 3,787 episodes would not have happened". `alternatives` follows the circumstance.
std::string effect_in_words(const Finding& finding, const std::string& alternatives = {});
/// When a rhythm recurs: "every day at 08:00 UTC, for up to 10 minutes".
std::string rhythm_in_words(const Rhythm& rhythm);
/// A sentence that starts with a space, or nothing if nothing changed.
std::string what_changed(const Change& change);

/// Each part of a study as plain sentences, with its counts.
std::string finding_sentence(const Cluster& cluster, const Finding& finding);
std::string overall_sentence(const OverallFinding& overall);
std::string repeats_sentence(const std::vector<RepeatHost>& hosts);
std::string onset_sentence(const Change& onset);
std::string end_sentence(const Change& end);
std::string rhythm_sentence(const Rhythm& rhythm);
std::string fix_sentence(const FixCheck& check);
std::string part_sentence(const ClusterStudy& part);

/// "h17 (9 episodes, 21 times its share)".
std::string repeat_host_in_words(const RepeatHost& host);

/// How many of the cases only a log tells of, and how far those can be trusted. Empty if there are none.
std::string logs_sentence(const Cluster& cluster);

}  // namespace inquest

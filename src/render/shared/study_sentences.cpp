#include "render/shared/study_sentences.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace inquest {
namespace {

constexpr Time hour = 3600;
constexpr Time day = 24 * hour;

bool is_told_as_a_range(const Finding& finding) {
  return finding.builds && (finding.builds->is_rolling || finding.builds->first != finding.builds->last);
}

/// A long build id is shortened in a label too, since a range names several.
std::string build_in_words(const Feature& build) {
  return build.kind == Feature::Kind::label ? build.name + " " + version_in_words(build) : feature_in_words(build);
}

std::string range_in_words(const BuildRange& range) {
  if (range.has_start && !range.has_end) return "since " + build_in_words(range.first);
  if (range.first == range.last) return "in " + build_in_words(range.first);
  if (!range.has_start) return "up to " + build_in_words(range.last);
  return fmt::format("from {} to {}", build_in_words(range.first), version_in_words(range.last));
}

/// To three significant digits, since the figure is an estimate.
std::string rounded_count(std::uint64_t count) {
  std::uint64_t unit = 1;
  while (count / unit >= 1000) unit *= 10;
  return with_commas((count + unit / 2) / unit * unit);
}

std::uint64_t all_episodes(const Finding& finding) {
  return static_cast<std::uint64_t>(std::llround(static_cast<double>(finding.episodes) / finding.share));
}

std::string times_as_often(const Finding& finding, const std::string& alternatives) {
  return fmt::format("{} times as often {}{}{} ({})", ratio_in_words(finding.rate_ratio), circumstance(finding),
                     alternatives, finding.reference ? " as with " + feature_in_words(*finding.reference) : "",
                     interval_in_words(finding.rate_ratio_interval));
}

std::string could_have_come_in(const Finding& finding) {
  if (!is_told_as_a_range(finding) || finding.builds->earliest == finding.builds->first) return "";
  return "; it could have come in with " + version_in_words(finding.builds->earliest);
}

std::string expected_in_words(const Finding& finding) {
  switch (finding.basis) {
    case Basis::fleet:
      return percent(finding.expected_share) + " of the fleet's hours";
    case Basis::hosts:
      return percent(finding.expected_share) + " of the hosts that crashed";
    default:
      return fmt::format("{} of {} of other crashes", with_commas(finding.control_episodes),
                         counted(finding.control_total, "episode"));
  }
}

}  // namespace

std::string circumstance(const Finding& finding) {
  const std::string first = is_told_as_a_range(finding)
                                ? range_in_words(*finding.builds)
                                : (finding.is_host() ? "on " : "with ") + feature_in_words(finding.feature);
  return finding.together_with.empty() ? first : first + " together with " + features_in_words(finding.together_with);
}

std::string effect_in_words(const Finding& finding, const std::string& alternatives) {
  // With no episode elsewhere, the data set only a lower bound.
  if (finding.episodes == all_episodes(finding)) {
    return fmt::format("fails only {}{}: all {}, at {} times the rate elsewhere or more{}", circumstance(finding),
                       alternatives, counted(finding.episodes, "episode"),
                       ratio_in_words(finding.rate_ratio_interval.low), could_have_come_in(finding));
  }
  return fmt::format("fails {}; about {} of its {} would not have happened{}", times_as_often(finding, alternatives),
                     rounded_count(finding.excess_episodes), counted(all_episodes(finding), "episode"),
                     could_have_come_in(finding));
}

std::string rhythm_in_words(const Rhythm& rhythm) {
  constexpr std::array<std::string_view, 7> days = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};
  const auto clock = [](Time time) { return fmt::format("{:02}:{:02}", time % day / hour, time % hour / 60); };
  const Time end = rhythm.start + rhythm.width;
  if (rhythm.period == hour) return fmt::format("every hour from :{:02} to :{:02}", rhythm.start / 60, end % hour / 60);
  const std::string each(rhythm.period == day ? "day" : days.at(rhythm.start / day % 7));
  return fmt::format(
      "every {} at {} UTC, for up to {}", each, clock(rhythm.start),
      rhythm.width % hour == 0 ? counted(rhythm.width / hour, "hour") : counted(rhythm.width / 60, "minute"));
}

std::string what_changed(const Change& change) {
  std::string text;
  if (!change.arrived.empty()) text = features_in_words(change.arrived, 3) + " arrived";
  if (!change.left.empty()) text += (text.empty() ? "" : ", and ") + features_in_words(change.left, 3) + " left";
  return text.empty() ? "" : " At that time " + text + ".";
}

std::string finding_sentence(const Cluster& cluster, const Finding& finding) {
  return fmt::format("{} {}. This covers {} of the episodes{}, against {} (adjusted {}).",
                     finding.part.empty() ? "It" : "Part " + finding.part, effect_in_words(finding),
                     percent(finding.share),
                     finding.is_host() || cluster.hosts == 0 ? "" : ", on " + counted(finding.hosts, "host"),
                     expected_in_words(finding), p_in_words(finding.p_adjusted));
}

std::string overall_sentence(const OverallFinding& overall) {
  const Finding& finding = overall.finding;
  return fmt::format("{} together fail {}; about {} of their {} would not have happened{}.{}",
                     counted(overall.clusters, "cluster"), times_as_often(finding, ""),
                     rounded_count(finding.excess_episodes), counted(overall.episodes, "episode"),
                     could_have_come_in(finding),
                     finding.basis == Basis::hosts
                         ? " This counts each host that crashed as equally busy; --fleet would give true hours."
                         : "");
}

std::string repeat_host_in_words(const RepeatHost& host) {
  return fmt::format("{} ({}, {} times its share)", host.host, counted(host.episodes, "episode"),
                     ratio_in_words(host.rate_ratio));
}

std::string repeats_sentence(const std::vector<RepeatHost>& hosts) {
  std::vector<std::string> each;
  std::ranges::transform(hosts, std::back_inserter(each), repeat_host_in_words);
  return fmt::format("Keeps coming back on {}.", list_in_words(each, 3));
}

std::string onset_sentence(const Change& onset) {
  return fmt::format("{} at about {}: {} before then, against {} expected at the later rate.{}",
                     onset.observed == 0 ? "Began" : "Surged", minute_of(onset.time),
                     counted(onset.observed, "episode"), about(onset.expected), what_changed(onset));
}

std::string end_sentence(const Change& end) {
  return fmt::format("{} at about {}: {} since then, against {} expected at the earlier rate.{}",
                     end.observed == 0 ? "Ended" : "Declined", minute_of(end.time), counted(end.observed, "episode"),
                     about(end.expected), what_changed(end));
}

std::string rhythm_sentence(const Rhythm& rhythm) {
  return fmt::format("Recurs {}: {} of {} (adjusted {}).", rhythm_in_words(rhythm), with_commas(rhythm.episodes),
                     counted(rhythm.total, "episode"), p_in_words(rhythm.p_adjusted));
}

std::string fix_sentence(const FixCheck& check) {
  constexpr std::array<std::string_view, 4> outcomes = {
      "The fix has held", "It is too early to say that the fix has held",
      "The fix has made the crash rarer, but has not ended it", "The fix has not held"};
  return fmt::format(
      "{}: {} {}, against {} expected without the fix.{}", outcomes.at(static_cast<std::size_t>(check.outcome)),
      counted(check.observed, "episode"),
      check.fix.in ? "with " + feature_in_words(*check.fix.in) + (check.counts_later_builds ? " or later" : "")
                   : "since " + minute_of(check.fix.since.value_or(0)),
      about(check.expected), check.ignores_filter ? " This counts all cases, not only the selected ones." : "");
}

std::string part_sentence(const ClusterStudy& part) {
  std::vector<std::string> tests;
  tests.reserve(part.defined_by.size());
  for (const TraitTest& test : part.defined_by)
    tests.push_back((test.present ? "with " : "without ") + feature_in_words(test.trait));
  return fmt::format("These are the cases of {} {}.", part.parent, list_in_words(tests));
}

std::string logs_sentence(const Cluster& cluster) {
  if (cluster.cases_from_logs == 0) return {};
  std::string sentence =
      cluster.cases_from_logs == cluster.count
          ? "It is known only from logs."
          : fmt::format("{} known only from logs.", counted(cluster.cases_from_logs, "case is", "cases are"));
  if (cluster.damaged_stacks == 0) return sentence;
  return fmt::format("{} In {}, the stack was damaged before it was printed, so the cluster may mix several causes.",
                     sentence, counted(cluster.damaged_stacks, "case"));
}

}  // namespace inquest

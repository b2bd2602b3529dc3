#include "render/shared/study_sentences.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "signature/traits.h"

namespace inquest {
namespace {

constexpr Time hour = 3600;
constexpr Time day = 24 * hour;

/// A build id is long, and its start is enough to tell builds apart.
std::string feature_in_words(const Feature& feature) {
  if (feature.kind == Feature::Kind::trait)
    return feature.name == frame_trait ? feature.value + " on the stack" : feature.name + " = " + feature.value;
  if (feature.kind == Feature::Kind::label) return feature.name + " " + feature.value;
  if (feature.kind == Feature::Kind::module) return "module " + feature.value;
  const std::size_t at = feature.value.rfind('@');
  const std::string version = feature.value.substr(at + 1);
  const bool is_build_id = version.size() >= 16 && std::all_of(version.begin(), version.end(), is_hex_digit);
  return feature.value.substr(0, at) + (is_build_id ? " build " + version.substr(0, 8) : " version " + version);
}

std::string subject_of(const Finding& finding) {
  const std::string subject = feature_in_words(finding.feature);
  return finding.together_with.empty() ? subject
                                       : subject + " together with " + features_in_words(finding.together_with);
}

bool is_of_module(const Feature& feature, const std::string& module) {
  return feature.is_code() && !module.empty() && (feature.value == module || feature.value.starts_with(module + "@"));
}

/// Lists the ties of the same kind as alternatives, unless the dumps' evidence points to the reported feature.
std::string tied_alternatives(const Cluster& cluster, const Finding& finding) {
  constexpr std::size_t max_listed = 3;
  std::string text;
  std::size_t count = 0;
  if (is_of_module(finding.feature, cluster.suspect_module)) return text;
  for (const Feature& tie : finding.ties) {
    if (tie.kind == finding.feature.kind && ++count <= max_listed) text += " or " + feature_in_words(tie);
  }
  return count > max_listed ? text + " or " + counted(count - max_listed, "other") : text;
}

std::string about(double number) {
  return number < 10 ? fmt::format("{:.1f}", number) : with_commas(std::llround(std::min(number, 1e15)));
}

std::string percent(double share) {
  return share < 0.0995 ? fmt::format("{:.2g}%", share * 100) : fmt::format("{:.0f}%", share * 100);
}

std::string p_in_words(double p) {
  return p < 1e-300 ? "p < 1e-300" : fmt::format("p = {:.1g}", p);
}

std::string minute_of(Time time) {
  std::string text = format_time(time).substr(0, 16);
  std::replace(text.begin(), text.end(), 'T', ' ');
  return text + " UTC";
}

std::string what_changed(const Change& change) {
  std::string text;
  if (!change.arrived.empty()) text = features_in_words(change.arrived, 3) + " arrived";
  if (!change.left.empty()) text += (text.empty() ? "" : ", and ") + features_in_words(change.left, 3) + " left";
  return text.empty() ? "" : " At that time " + text + ".";
}

std::string when(const Rhythm& rhythm) {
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

std::string headline(const ClusterStudy& entry) {
  const Cluster& cluster = entry.cluster;
  std::vector<std::string> clauses;
  std::vector<std::string> subjects;
  subjects.reserve(entry.findings.size());
  for (const Finding& finding : entry.findings) {
    subjects.push_back(fmt::format("{}{} ({} of {})", subject_of(finding), tied_alternatives(cluster, finding),
                                   with_commas(finding.episodes), counted(cluster.episodes, "episode")));
  }
  if (!subjects.empty()) clauses.push_back("is correlated with " + list_in_words(subjects, 3));
  if (subjects.empty() && !cluster.suspect_module.empty())
    clauses.push_back("comes from " + cluster.suspect_module + ", according to its dumps");
  if (entry.onset)
    clauses.push_back((entry.onset->observed == 0 ? "began on " : "surged on ") +
                      format_time(entry.onset->time).substr(0, 10));
  if (entry.end)
    clauses.push_back((entry.end->observed == 0 ? "ended on " : "declined on ") +
                      format_time(entry.end->time).substr(0, 10));
  if (entry.rhythm) clauses.push_back("recurs " + when(*entry.rhythm));
  if (clauses.empty() && !entry.fix) return "";
  std::string text = (entry.parent.empty() ? "" : "One part of ") + cluster_title(cluster);
  text += clauses.empty() ? ":" : " " + list_in_words(clauses) + ".";
  if (!subjects.empty() && !cluster.suspect_module.empty()) {
    text +=
        fmt::format(" The evidence in its dumps points to {0}; try a build with another version of {0}, or without it.",
                    cluster.suspect_module);
  }
  if (entry.onset) text += what_changed(*entry.onset);
  if (entry.fix) text += " " + fix_sentence(*entry.fix);
  return text;
}

/// A study may list only some of its clusters, so this sentence makes no claim about the others.
std::string nothing_found(const Study& study) {
  if (study.cases == 0) return "There are no cases.";
  if (study.clusters.empty()) return "No cluster matches the selection.";
  return "No cluster listed here is correlated with a host, a label, a module or a time.";
}

}  // namespace

std::string features_in_words(const std::vector<Feature>& features, std::size_t max_listed) {
  std::vector<std::string> words;
  std::transform(features.begin(), features.end(), std::back_inserter(words), feature_in_words);
  return list_in_words(words, max_listed);
}

std::string cluster_title(const Cluster& cluster) {
  if (cluster.id.starts_with(where_cluster_id)) return "the selected group";
  return cluster.mechanism + (cluster.site.empty() ? "" : " in " + cluster.site);
}

std::string finding_sentence(const Cluster& cluster, const Finding& finding) {
  const std::string against = finding.compared_with_fleet
                                  ? percent(finding.expected_share) + " of the fleet's hours"
                                  : fmt::format("{} of {} of other crashes", with_commas(finding.control_episodes),
                                                counted(finding.control_total, "episode"));
  const auto total = static_cast<std::uint64_t>(std::llround(static_cast<double>(finding.episodes) / finding.share));
  return fmt::format("{} with {}: {} of its {}{}, against {} (odds ratio {}, adjusted {}).",
                     finding.part.empty() ? "Correlated" : "Part " + finding.part + " is correlated",
                     subject_of(finding), with_commas(finding.episodes), counted(total, "episode"),
                     finding.is_host() || cluster.hosts == 0 ? "" : ", on " + counted(finding.hosts, "host"), against,
                     about(finding.odds_ratio), p_in_words(finding.p_adjusted));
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
  return fmt::format("Recurs {}: {} of {} (adjusted {}).", when(rhythm), with_commas(rhythm.episodes),
                     counted(rhythm.total, "episode"), p_in_words(rhythm.p_adjusted));
}

std::string fix_sentence(const FixCheck& check) {
  constexpr std::array<std::string_view, 4> outcomes = {
      "The fix has held", "It is too early to say that the fix has held",
      "The fix has made the crash rarer, but has not ended it", "The fix has not held"};
  return fmt::format(
      "{}: {} {}, against {} expected without the fix.", outcomes.at(static_cast<std::size_t>(check.outcome)),
      counted(check.observed, "episode"),
      check.fix.in ? "with " + feature_in_words(*check.fix.in) : "since " + minute_of(check.fix.since.value_or(0)),
      about(check.expected));
}

std::string part_sentence(const ClusterStudy& part) {
  std::vector<std::string> tests;
  tests.reserve(part.defined_by.size());
  for (const TraitTest& test : part.defined_by)
    tests.push_back((test.present ? "with " : "without ") + feature_in_words(test.trait));
  return fmt::format("These are the cases of {} {}.", part.parent, list_in_words(tests));
}

std::vector<const ClusterStudy*> outermost_clusters(const Study& study) {
  std::vector<const ClusterStudy*> outermost;
  for (const ClusterStudy& entry : study.clusters) {
    if (entry.parent.empty() || study.clusters.size() == 1) outermost.push_back(&entry);
  }
  return outermost;
}

std::vector<Conclusion> conclusions(const Study& study) {
  std::vector<Conclusion> list;
  for (const SuspectHost& suspect : study.suspect_hosts) {
    const bool hardware = suspect.verdict == Verdict::hardware_suspected;
    list.push_back(
        {suspect.clusters.size() == 1 ? suspect.clusters.front() : "", suspect.host,
         fmt::format("{} {}. {}", suspect.host,
                     hardware ? "may have faulty hardware" : "has more crashes than expected", suspect.reason)});
  }
  for (const bool with_findings : {true, false}) {
    for (const ClusterStudy& entry : study.clusters) {
      const bool covered_by_host =
          !entry.findings.empty() && !entry.onset && !entry.end && !entry.rhythm && !entry.fix &&
          std::all_of(entry.findings.begin(), entry.findings.end(), [](const Finding& f) { return f.is_host(); });
      if (covered_by_host || (!entry.parts.empty() && !entry.fix) || entry.findings.empty() == with_findings) continue;
      if (std::string sentence = headline(entry); !sentence.empty())
        list.push_back({entry.cluster.id, "", std::move(sentence)});
    }
  }
  if (list.empty()) list.push_back({.sentence = nothing_found(study)});
  return list;
}

}  // namespace inquest

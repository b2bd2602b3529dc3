#pragma once

#include <cstddef>
#include <cstdint>

namespace inquest {

// Every threshold of the study, by the step that uses it, each with how it was chosen. "Simulated" means that it was
// set on tests/simulator, on other seeds than those of the error rates in docs/study-method.md.
//
// A limit is a significance level. K is the number of studied clusters.
namespace thresholds {

// Counts

/// Two episodes, or two hosts, agree by chance too often to be worth a test.
constexpr unsigned min_episodes = 3;
constexpr unsigned min_hosts = 3;
/// The conventional level, for the tests whose errors do not count as false findings.
constexpr double significance = 0.05;

/// `--machine` is suggested if this share of the hosts that crashed twice did so within `short_life` of the studied
/// time, and a label has `min_hosts` hosts to a value. A lasting host does that one time in five.
constexpr double short_life = 0.1, short_lived_hosts = 0.8;
/// A label that is not named like a machine needs more values than a zone or an instance type usually has.
constexpr std::size_t min_machines = 20;

// Exposure

/// The fleet is trusted on a label if this many episodes agree with it for each one that disagrees. The bias that is
/// left, 11%, is far below `min_ratio`.
constexpr double agreeing_for_each_other = 9;
/// As a control, a cluster counts for at most this many episodes or the median cluster's, so that none dominates.
constexpr double small_cluster = 30;
/// With fewer controls, a share of one half has a standard error above 0.11.
constexpr double enough_controls = 20;
/// Hours are not used for programs with less than this share of the crashes, since they may run on only some hosts.
constexpr double whole_fleet = 0.9;
/// A program has hosts of its own if a label is on `own_label_share` of its crashes, while other programs' crashes
/// have under `own_label_elsewhere` of the label's share of the hours, with this log-likelihood ratio. Simulated.
constexpr double own_label_share = 0.9, own_label_elsewhere = 0.25, own_label_gain = 3;
/// A fit uses this many rows of exposure for each episode, which widens an interval by 5% at most, within these
/// bounds. Where few clusters are fitted, they share `spare_rows` as well.
constexpr std::size_t rows_per_episode = 10, min_rows = 600, max_rows = 100'000, spare_rows = 200'000;

// Hosts

/// Before any data, hosts' rates are taken to vary like a gamma distribution of shape 2, give or take a factor of e.
constexpr double usual_variance = 0.5;
/// The share of clusters that may be far more uneven than the rest without raising the common estimate.
constexpr double odd_clusters = 0.1;
/// The log-likelihood that repeats on one host must add before they are modelled: p = 3e-5.
constexpr double min_repeats_gain = 8;
/// The same for a cluster's own dispersion, if that is higher than the common one: p = 0.007.
constexpr double min_own_dispersion_gain = 3;
/// More pairs of a cluster and a host than this would cost time and hardly improve the estimate.
constexpr std::size_t hosts_for_dispersion = 30'000;

/// An outlier has ten times its share of a cluster, or 80% of it. Less is seldom a reason to pull a machine.
constexpr double min_host_excess = 10, overwhelming_share = 0.8;
/// Divided by K. It is strict because a wrong host is costly, and a bad host passes it easily. Simulated.
constexpr double host_limit = 0.0003;
/// The weight, in episodes, of a host's hours against its other crashes: for one cluster, and for the rare crashes.
constexpr double host_prior = 1, rare_crashes_prior = 4;
/// An outlier is a finding if it has this share of its cluster, or is one of `max_named_hosts` that have the bulk.
/// Other outliers are only `repeat_hosts`.
constexpr double named_host_share = 0.2;
constexpr std::size_t max_named_hosts = 5;
/// A repeat host has five times its share. Gamma noise of shape 2 gives one host in 2,000 that rate.
constexpr double min_repeat_ratio = 5;
/// Where repeats are common in all clusters, a host needs only this p-value, uncorrected.
constexpr double repeat_limit = 0.001;
/// A cause rests on one host if that host has most of its excess, at `min_repeat_ratio` times the rate of the cause's
/// other hosts, with this p-value. It is strict, so that a true cause on a few uneven hosts is kept. Simulated.
constexpr double carrier_limit = 1e-10;

// The model

/// The limit for a cluster's first term, divided by K; and for its later terms, divided by the number of clusters
/// that are fitted. With the limits for hosts and for all crashes, they keep false findings under 2% of fleets.
/// Simulated.
constexpr double first_limit = 0.01, later_limit = 0.004;
/// The limit for a build that raises all crashes together.
constexpr double overall_limit = 0.002;
/// A term is reported if it raises the rate by half. Hours are seldom exact enough to trust less, and less is seldom
/// worth acting on. It may enter at a lower ratio, because each of several raised values of a label dilutes the others.
constexpr double min_ratio = 1.5, min_entry_ratio = 1.2;
/// The standard deviation of the ridge on each log rate ratio. It keeps a cause that covers every episode finite, and
/// shrinks a ratio that rests on ten episodes by under 1% of its logarithm.
constexpr double ridge_deviation = 4;
/// Models within this log-likelihood of each other are tied: a likelihood ratio of 7.
constexpr double tie_margin = 2;
/// A cluster is fitted if its quick score is within this log-likelihood of the limit.
constexpr double screen_margin = 4;
/// Limits on work: terms in a model, candidates fitted in a step, and candidates tried as halves of a pair.
constexpr std::size_t max_terms = 12, max_fits = 10, max_pair_halves = 5;
/// Each half of a pair must have this log-likelihood ratio alone: p = 0.007.
constexpr double min_half_gain = 3;
/// Two causes that add up, rather than multiply, get a term for their overlap, at p = 0.0003, if each
/// has a ratio of 5. For weaker causes one adjusted ratio is a fair summary, and is what a plain regression gives.
constexpr double min_overlap_gain = 6, min_overlap_ratio = 5;
/// Time is a term if it adds this log-likelihood. A period is fitted to its episodes, which alone gains over 10 in
/// one cluster of 2,000.
constexpr double min_period_gain = 10;
/// A feature is explained if its adjusted ratio is at most this.
constexpr double near_one = 1.25;
/// Clusters that are confined to a range of builds stay among the controls if there are this many of them, and they
/// have this share of the weight. Without them there would be nothing to compare with.
constexpr std::size_t many_ranges = 10;
constexpr double mostly_ranges = 0.5;
/// Peeling less than this share of the controls cannot change another cluster's score, so the screen stops there.
constexpr double min_peeled_share = 0.01;

// Builds

/// Builds are ordered by their names if this share of them are version numbers; the rest are names such as "dev".
constexpr double mostly_versions = 0.8;
/// Else they are ordered by first appearance, if that is spread over this share of the studied time.
constexpr double min_build_spread = 0.1;
/// A series is rolling if it has five builds, and a typical one was seen for under half of the studied time.
constexpr std::size_t min_rolling_builds = 5;
constexpr double max_rolling_life = 0.5;
/// A range could begin or end at any build that costs under this log-likelihood: one chance in 100.
constexpr double range_margin = 4.6;
/// Against time, a range needs half the log-likelihood that it has against other crashes, or this much: p = 1e-7.
constexpr double min_time_gain = 14;
/// Two ranges are one, unless the builds between them were due this many episodes and had under a third of that.
constexpr double min_gap_episodes = 8;
/// All crashes are studied together if they come from this many clusters.
constexpr std::size_t min_pooled_clusters = 3;
/// Without hours, builds are compared by episodes a host. That is fair only if most hosts that ran have crashed (at 3
/// episodes a host, 95% have), and if nearly all kept to one build, which ran no longer than the others.
constexpr double min_episodes_a_host = 3, hosts_on_one_build = 0.9, max_longer_life = 1.25;
/// `compare` calls a release worse or better if its 95% interval excludes 1 and it differs by a tenth.
constexpr double min_release_ratio = 1.1;
/// The limit for one cluster in `compare`, divided by K.
constexpr double compare_limit = 0.01;
/// A fix has made a crash rarer if it has halved it.
constexpr double reduced_ratio = 0.5;

// Mixtures: all simulated

constexpr std::size_t max_traits = 40, max_parts = 8;
/// An exposure must cover this much of a part, with this odds ratio against the other part.
constexpr double min_coverage = 0.6, min_split_odds_ratio = 4;
/// A table with a lower chi-squared cannot be significant after the Bonferroni correction.
constexpr double min_split_chi_squared = 8;
/// The limit for the link when hosts are counted, if the part also stands out against the fleet or other crashes.
constexpr double split_by_hosts_limit = 0.01;
/// A trait only replaces another if the other part has under a quarter of the feature's usual share, and the whole
/// cluster is within this many standard errors of that share.
constexpr double replaced_share = 0.25, replaced_errors = 2.5;
/// A distinguishing trait is on 70% of a cluster, and on 30 points less of other crashes.
constexpr double min_trait_share = 0.7, min_trait_difference = 0.3;

// Time: all simulated

/// The busy side of a change point has five times the quiet side's rate. Load alone often varies three-fold.
constexpr double min_change_ratio = 5;
/// The limit for a change point is the smaller of the first and the second divided by K.
constexpr double change_limit = 0.01, change_limit_in_all = 0.1;
/// A feature arrived if it is on 80% of the cluster and was on 25% of crashes before. It left if it is on 10% of the
/// cluster and was on 70%. Either way its share of other crashes must shift by 35 points.
constexpr double in_most = 0.8, seldom_before = 0.25, in_few = 0.1, usual_before = 0.7, min_shift = 0.35;
/// Only the crashes nearest to a change point show what was running then.
constexpr std::size_t nearest_crashes = 30;

// Verdicts

/// A verdict is about more than this share of a cluster's episodes.
constexpr double bulk = 0.5;
/// A skew is confined if its named hosts have this share of it.
constexpr double confined = 0.8;
/// Faults scatter if there are three distinct ones and two of them came only once or twice, or if there are six. A few
/// software bugs on one host repeat; hardware has a long tail.
constexpr std::size_t min_scatter = 3, min_one_offs = 2, wide_scatter = 6;
/// Null dereferences have many software causes, so they count only in three programs, or at five sites on one core.
constexpr std::size_t min_scatter_programs = 3, min_scatter_on_a_core = 5;
/// A core is named if it has 80% of a host's episodes, at this limit.
constexpr double busy_core_share = 0.8, busy_core_limit = 0.001;

}  // namespace thresholds

}  // namespace inquest

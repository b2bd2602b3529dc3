#include "study/model/causes.h"

#include <algorithm>
#include <memory>
#include <set>

#include "study/counts/statistics.h"
#include "study/hosts/repeats.h"
#include "study/model/findings.h"
#include "study/model/selection.h"
#include "study/model/ties.h"

namespace inquest {
namespace {

struct Fitted {
  std::unique_ptr<RateModel> model;
  Terms terms;
};

void add_unless_named(const Feature& feature, const Finding& finding, std::vector<Feature>& list) {
  const auto is_in = [&](const std::vector<Feature>& features) { return std::ranges::count(features, feature) > 0; };
  if (feature != finding.feature && !is_in(finding.together_with) && !is_in(finding.ties) &&
      !is_in(finding.partner_ties) && !is_in(list))
    list.push_back(feature);
}

}  // namespace

class CauseFinder::Search {
 public:
  Search(const CauseFinder& finder, Index cluster, const std::optional<Period>& busy)
      : finder_(finder),
        baseline_(finder.controls_, cluster),
        cohort_(baseline_.cohort),
        summary_(cohort_.population.clusters[cluster]),
        table_options_{
            std::max({thresholds::min_rows, thresholds::rows_per_episode * summary_.episodes, finder.spare_rows_}),
            busy},
        result_{.outliers = finder.hosts_.outliers[cluster]},
        capped_(result_.outliers) {}

  Causes run() && {
    Fitted fitted = choose_model();
    if (cap_hosts_that_carry_a_cause(fitted)) fitted = choose_model();
    const std::vector<std::pair<Term, Index>> hosts_explained = clear_outliers(fitted);
    name_hosts(fitted);
    result_.repeat_hosts = find_repeats(fitted);
    if (fitted.model) describe(fitted, hosts_explained);
    return std::move(result_);
  }

 private:
  std::unique_ptr<RateModel> make_model(const ComparedExposure& reference, const Dispersion& dispersion) const {
    std::vector<OutlierHost> capped = capped_;
    capped.insert(capped.end(), carriers_.begin(), carriers_.end());
    const std::vector<double> weights = weigh_episodes(baseline_.controls, baseline_.cluster, dispersion, capped);
    return std::make_unique<RateModel>(cohort_, Table(cohort_, baseline_.cells, weights, reference, table_options_),
                                       dispersion, allowed_features(baseline_, reference.basis()));
  }

  Terms select_with_time(RateModel& model) const {
    Terms terms = select_causes(model, {}, finder_.limits_);
    if (terms.empty() || !table_options_.period) return terms;
    // A cluster that began or ended looks correlated with whatever was common then. If the causes do not account for
    // its timing, they must hold within its period.
    const Term period{Term::Kind::period};
    const double gain = model.log_likelihood(with(terms, period)) - model.log_likelihood(terms);
    return gain < thresholds::min_period_gain ? terms : select_causes(model, {period}, finder_.limits_);
  }

  /// The model is null if no cause is found.
  Fitted search(const ComparedExposure& reference) const {
    Fitted fitted{make_model(reference, finder_.dispersion(reference.basis()))};
    fitted.terms = select_with_time(*fitted.model);
    if (!has_causes(fitted.terms)) return {};
    std::vector<HostCount> counts = fitted.model->by_host(fitted.terms);
    std::erase_if(counts, [&](const HostCount& count) { return is_capped(count.host); });
    if (const Dispersion own = own_dispersion(counts, fitted.model->dispersion); own != fitted.model->dispersion) {
      fitted.model = make_model(reference, own);
      fitted.terms = select_with_time(*fitted.model);
      if (!has_causes(fitted.terms)) return {};
    }
    fitted.terms = prefer_among_ties(*fitted.model, std::move(fitted.terms), summary_.suspect_module);
    return fitted;
  }

  /// Whether the fleet has hours for every cause, or for a build label that ties with it.
  bool hours_would_do(const Fitted& fitted) const {
    for (std::size_t index = 0; index < fitted.terms.size(); ++index) {
      const Term& term = fitted.terms[index];
      for (std::size_t i = 0; term.kind == Term::Kind::cause && i < term.conditions.size(); ++i) {
        if (baseline_.is_by_hours(term.conditions[i].first)) continue;
        const std::vector<Condition> ties = find_ties(*fitted.model, fitted.terms, index, i);
        if (!summary_.suspect_module.empty() || std::ranges::none_of(ties, [&](const Condition& tie) {
              return baseline_.is_by_hours(tie.first) && is_build(cohort_.population.features[tie.first]);
            }))
          return false;
      }
    }
    return true;
  }

  /// Hours are exact, but the fleet knows only some labels. Other crashes are used where a cause is not one of those.
  Fitted choose_model() const {
    const Screening worth = finder_.screened_[baseline_.cluster];
    Fitted by_crashes = worth.by_crashes && baseline_.has_controls() ? search(baseline_.crashes()) : Fitted{};
    if (!baseline_.hours() || (by_crashes.model && !hours_would_do(by_crashes))) return by_crashes;
    return worth.by_hours || by_crashes.model ? search(*baseline_.hours()) : Fitted{};
  }

  /// A host can be far busier than its peers and yet no outlier, since that test is strict. If it has most of a cause's
  /// excess episodes, it is capped like an outlier, so that the cause must hold without it.
  bool cap_hosts_that_carry_a_cause(const Fitted& fitted) {
    for (std::size_t index = 0; index < fitted.terms.size(); ++index) {
      if (fitted.terms[index].kind != Term::Kind::cause) continue;
      const RateModel::Column& holding = fitted.model->column(fitted.terms[index]);
      std::map<Index, Sums> by_host;
      for (std::size_t i = 0; i < holding.size(); ++i) {
        const Table::Row& row = fitted.model->table.rows[i];
        if (holding[i] != 0) by_host[row.host] += {row.cases, row.exposure};
      }
      const auto [host, own] = *std::ranges::max_element(by_host, {}, [](const auto& one) { return one.second.cases; });
      const Sums all = fitted.model->cover(fitted.terms[index]).sums;
      const double excess = all.cases * (1 - 1 / fitted.model->ratio(fitted.terms, index));
      const double share = (own.exposure + 1) / (all.exposure + 2);
      if (!is_capped(host) && own.cases > thresholds::bulk * excess &&
          own.cases * (1 - share) >= thresholds::min_repeat_ratio * (all.cases - own.cases) * share &&
          binomial_tail(own.cases, all.cases, share) <= thresholds::carrier_limit)
        carriers_.push_back({host, count_episodes(cohort_.cells_on(baseline_.cluster, host))});
    }
    return !carriers_.empty();
  }

  bool is_capped(Index host) const {
    return std::ranges::count(capped_, host, &OutlierHost::host) > 0 ||
           std::ranges::count(carriers_, host, &OutlierHost::host) > 0;
  }

  /// Keeps the outliers that stand out even among the hosts that share a cause with them. Returns the others.
  std::vector<std::pair<Term, Index>> clear_outliers(const Fitted& fitted) {
    std::vector<std::pair<Term, Index>> cleared;
    if (!fitted.model || result_.outliers.empty()) return cleared;
    const HostTest test(baseline_.controls, baseline_.cluster, baseline_.cells, finder_.hosts_.dispersion);
    const std::vector<Table::Row>& rows = fitted.model->table.rows;
    for (const Term& term : fitted.terms) {
      if (term.kind != Term::Kind::cause) continue;
      const RateModel::Column& holding = fitted.model->column(term);
      std::map<Index, std::uint64_t> episodes;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (holding[i] != 0) episodes[rows[i].host] += rows[i].episodes;
      }
      double share_of_peers = 0;
      for (const auto& [host, count] : episodes) share_of_peers += test.expected_share(host);
      const std::uint64_t total = fitted.model->cover(term).episodes;
      std::erase_if(result_.outliers, [&](const OutlierHost& outlier) {
        const std::uint64_t covered = episodes.contains(outlier.host) ? episodes[outlier.host] : 0;
        if (2 * covered <= outlier.episodes || test.stands_out_among(share_of_peers, outlier.host, covered, total))
          return false;
        cleared.emplace_back(term, outlier.host);
        return true;
      });
    }
    return cleared;
  }

  /// Gives a term to each host that has a large part of the cluster, and fits again with its episodes in full.
  void name_hosts(Fitted& fitted) {
    const auto all = static_cast<double>(summary_.episodes);
    double on_outliers = 0;
    for (const OutlierHost& outlier : result_.outliers) on_outliers += static_cast<double>(outlier.episodes);
    const bool are_the_bulk =
        result_.outliers.size() <= thresholds::max_named_hosts && on_outliers > thresholds::bulk * all;
    const std::size_t capped_before = std::exchange(capped_, {}).size();
    for (const OutlierHost& outlier : result_.outliers) {
      if (are_the_bulk || static_cast<double>(outlier.episodes) >= thresholds::named_host_share * all) {
        result_.named_hosts.push_back(outlier.host);
        fitted.terms.push_back({.kind = Term::Kind::host, .host = outlier.host});
      } else {
        capped_.push_back(outlier);
      }
    }
    if (capped_.size() == capped_before) return;
    const ComparedExposure reference = !fitted.model                               ? baseline_.for_hosts()
                                       : fitted.model->table.basis == Basis::fleet ? *baseline_.hours()
                                                                                   : baseline_.crashes();
    fitted.model =
        make_model(reference, fitted.model ? fitted.model->dispersion : finder_.dispersion(reference.basis()));
    fitted.terms = without_weak_causes(*fitted.model, std::move(fitted.terms));
  }

  std::vector<RepeatHost> find_repeats(const Fitted& fitted) const {
    const std::vector<HostEpisodes> by_host = episodes_by_host(baseline_.cells);
    if (std::ranges::max(by_host, {}, &HostEpisodes::episodes).episodes < thresholds::min_episodes) return {};
    const ComparedExposure reference = baseline_.for_hosts();
    std::vector<HostCount> counts =
        fitted.model ? fitted.model->by_host(fitted.terms) : count_by_host(baseline_, reference);
    std::erase_if(counts,
                  [&](const HostCount& count) { return std::ranges::count(result_.named_hosts, count.host) > 0; });
    const auto hosts = static_cast<double>(std::max(by_host.size(), reference.exposure->hosts().size()));
    return find_repeat_hosts(cohort_, counts, hosts, result_.outliers, finder_.hosts_.dispersion);
  }

  /// `is_wanted` chooses the ties and explained features that are taken from this model.
  void add_relations(RateModel& model, const Terms& terms, const FeatureTest& is_wanted,
                     std::vector<Finding>& findings) const {
    const std::vector<Feature>& features = cohort_.population.features;
    std::set<Index> named;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      Finding& finding = findings[index];
      for (std::size_t i = 0; terms[index].kind == Term::Kind::cause && i < terms[index].conditions.size(); ++i) {
        named.insert(terms[index].conditions[i].first);
        for (const Condition& tie : find_ties(model, terms, index, i)) {
          named.insert(tie.first);
          if (is_wanted(tie.first))
            add_unless_named(features[tie.first], finding, i == 0 ? finding.ties : finding.partner_ties);
        }
      }
    }
    const std::vector<std::vector<Index>> explained = find_explained(model, terms);
    for (std::size_t index = 0; index < terms.size(); ++index) {
      for (const Index feature : explained[index]) {
        if (is_wanted(feature) && !named.contains(feature))
          add_unless_named(features[feature], findings[index], findings[index].explains);
      }
    }
  }

  void describe(Fitted& fitted, const std::vector<std::pair<Term, Index>>& hosts_explained) {
    RateModel& model = *fitted.model;
    const Terms terms = with_open_ends(model, fitted.terms);
    std::vector<Finding> findings(terms.size());
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const Term& term = terms[index];
      if (term.kind != Term::Kind::cause && term.kind != Term::Kind::host) continue;
      Finding& finding = findings[index] = describe_term(model, terms, index, finder_.limits_);
      if (term.kind == Term::Kind::host) {
        finding.p_adjusted = std::ranges::find(result_.outliers, term.host, &OutlierHost::host)->p_adjusted;
        finding.ties = builds_only_on(cohort_, cohort_.cells_on(baseline_.cluster, term.host));
        for (const Index feature : explained_by_host(baseline_, term.host))
          add_unless_named(cohort_.population.features[feature], finding, finding.explains);
      }
      for (const auto& [cause, host] : hosts_explained) {
        const std::string& name = cohort_.population.hosts[host];
        if (cause == fitted.terms[index] && std::ranges::count(result_.repeat_hosts, name, &RepeatHost::host) == 0)
          finding.explains.push_back({Feature::Kind::label, "host", name});
      }
    }
    add_relations(model, terms, [](Index) { return true; }, findings);

    // Only other crashes can say which modules tie with a label, or are explained by it.
    if (model.table.basis != Basis::other_crashes && baseline_.crashes().total > 0) {
      const std::unique_ptr<RateModel> by_crashes = make_model(baseline_.crashes(), finder_.by_crashes_);
      for (std::size_t index = 0; index < terms.size(); ++index) {
        findings[index].control_episodes = by_crashes->cover(terms[index]).control_episodes;
        findings[index].control_total = by_crashes->whole().control_episodes;
      }
      if (baseline_.crashes().size >= thresholds::enough_controls)
        add_relations(*by_crashes, terms, [&](Index feature) { return !baseline_.is_by_hours(feature); }, findings);
    }

    std::erase_if(findings, [](const Finding& finding) { return finding.episodes == 0; });
    for (Finding& finding : findings) std::ranges::sort(finding.explains, labels_first);
    std::ranges::stable_sort(findings, std::greater(), &Finding::excess_episodes);
    result_.findings = std::move(findings);
  }

  const CauseFinder& finder_;
  const Baseline baseline_;
  const Cohort& cohort_;
  const Cluster& summary_;
  Table::Options table_options_;
  Causes result_;
  /// The outliers whose episodes are not counted in full.
  std::vector<OutlierHost> capped_;
  /// The same for hosts that are no outliers, but on which a cause would rest.
  std::vector<OutlierHost> carriers_;
};

CauseFinder::CauseFinder(Controls& controls, const HostEffects& hosts)
    : controls_(controls), hosts_(hosts), screened_(screen_and_peel(controls, hosts.dispersion)) {
  const auto fitted = std::max<std::size_t>(
      1, std::ranges::count_if(screened_, [](const Screening& worth) { return worth.by_hours || worth.by_crashes; }));
  limits_ = {thresholds::first_limit / controls.cohort.studied_count(),
             thresholds::later_limit / static_cast<double>(fitted)};
  spare_rows_ = thresholds::spare_rows / fitted;
  // Repeats are a matter of hosts and not of what they are compared with, so the controls' weights keep their estimate.
  by_crashes_ = {common_dispersion(controls, Basis::other_crashes).variance, hosts.dispersion.repeats};
  if (controls.hours()) by_hours_ = {common_dispersion(controls, Basis::fleet).variance, hosts.dispersion.repeats};
}

Causes CauseFinder::causes_of(Index cluster, const std::optional<Period>& busy) const {
  return Search(*this, cluster, busy).run();
}

}  // namespace inquest

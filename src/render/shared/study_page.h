#pragma once

#include <array>
#include <span>
#include "model/annotated_study.h"
#include "render/shared/conclusions.h"

namespace inquest {

/// Which of a study's clusters to list. A mixture and its parts count as one.
struct PageQuery {
  enum class Order : std::uint8_t { urgency, cases, episodes, hosts, last };
  static constexpr std::array<std::string_view, 5> order_names = {"urgency", "cases", "episodes", "hosts", "last"};

  Order order = Order::urgency;
  /// Words that must all be in a cluster's id, name, message, programs, verdict, causes, status or assignee.
  std::string find;
  bool only_with_findings = false;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

/// A part of a study whose size is bounded.
struct StudyPage {
  AnnotatedStudy whole;
  AnnotatedStudy listed;
  /// How many clusters meet the query, and how many of those come before the listed ones.
  std::size_t total = 0;
  std::size_t offset = 0;
};

StudyPage page_of(const AnnotatedStudy& whole, const PageQuery& query);

/// A study that lists only these of its clusters, and whose warnings about single clusters are only with those.
/// With `is_abridged`, the lists within a cluster and the suspect hosts are bounded too.
AnnotatedStudy excerpt_of(const AnnotatedStudy& whole, std::span<const ClusterStudy* const> entries, bool is_abridged);

}  // namespace inquest

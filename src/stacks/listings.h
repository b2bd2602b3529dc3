#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "logs/log_sink.h"
#include "stacks/log_limits.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Sorts one writer's stacks into listings. A listing is the threads of one process at one moment, which the docs call
/// a snapshot. A thread that a debugger printed more than once counts once.
class Listings final : public WriterSink {
 public:
  Listings(Source source, ThreadTable& table, LogLimits& limits)
      : source_(std::move(source)), table_(table), limits_(limits) {}

  void add_stack(const LoggedStack& stack) override;
  void end_listing() override;
  void name_listing(std::string_view name, std::optional<std::int64_t> rank) override;
  void add_lock_owner(Address lock, std::string_view thread_name) override;

  /// Appends one process for each listing. Call it after the last `end_listing`.
  void move_to(std::vector<ProcessRow>& processes);
  std::size_t repeated_stacks() const { return repeated_stacks_; }

 private:
  /// The open listing's thread ids, one bit each, as ids are mostly close together.
  class IdSet {
   public:
    /// False if the id was already there.
    bool insert(ThreadId id);
    void clear();

   private:
    static constexpr std::size_t ids_per_block = 512;
    using Blocks = std::map<ThreadId, std::bitset<ids_per_block>>;

    Blocks blocks_;
    Blocks::value_type* last_used_ = nullptr;
  };

  /// A finished listing, indexed for comparison with later ones.
  struct Index {
    std::unordered_map<ThreadId, StackId> stack_of;
    std::size_t frames = 0;
  };

  void add_thread(const ThreadRow& thread, const LoggedStack& stack);
  std::size_t frame_count(const ProcessRow& listing) const;
  const Index& last_index();
  bool stacks_match(StackId a, StackId b, bool top_only) const;
  bool follows_other_tool() const;
  bool repeats_last_listing();
  void close_open_listing();
  void merge_headerless();
  void add_headerless(const std::vector<ThreadRow>& threads, bool has_listing);
  void name_lock_owners();

  Source source_;
  ThreadTable& table_;
  LogLimits& limits_;

  ProcessRow open_;
  /// From the last heading.
  Source heading_;
  std::map<Address, ThreadId> lock_owners_;
  const Dialect* dialect_ = nullptr;
  IdSet ids_;
  /// The debugger's thread numbers that the open listing has used.
  std::vector<bool> numbers_;
  std::vector<ThreadRow> headerless_;

  std::vector<ProcessRow> finished_;
  const Dialect* last_dialect_ = nullptr;
  /// The index of `finished_.back()`, built on first use.
  std::optional<Index> last_index_;
  /// The size of `finished_` at the last `end_listing`. Later stacks are not repeats of those listings.
  std::size_t sealed_ = 0;
  std::size_t repeated_stacks_ = 0;
};

}  // namespace inquest

#include "locate/callers/caller_tree.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.h"
#include "locate/callers/indirect_calls.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

constexpr std::size_t max_routines = 200;
constexpr std::size_t max_sites = 2000;
constexpr int max_depth = 32;
/// Each of these stays in memory.
constexpr std::size_t max_referring_images = 200;
/// Each search for calls through a table reads all the code.
constexpr std::size_t max_searches_for_candidates = 4;
/// More candidates than this are mostly false, so their own callers are not followed.
constexpr std::size_t max_followed_candidates = 3;

struct Site {
  CodeImage* image = nullptr;
  Reference reference;
  std::string via;
};

void note(Caller& node, std::string reason) {
  constexpr std::size_t max_reasons = 4;
  if (node.unseen.size() < max_reasons && std::ranges::count(node.unseen, reason) == 0)
    node.unseen.push_back(std::move(reason));
}

/// A damaged file must not hide the callers in the other files.
template <typename Action>
void catch_damage(Caller& node, const CodeImage& image, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    note(node, fmt::format("{}: {}", image.name, error.what()));
  }
}

class CallerSearch {
 public:
  explicit CallerSearch(SearchedFiles& files) : files_(files) {}

  /// Breadth first, so that a limit drops the distant callers and keeps the near ones.
  void run(Caller& root, CodeImage& image, const Routine& routine) {
    for (queue_.push_back({&root, &image, routine, 0}); !queue_.empty(); queue_.pop_front()) {
      const Pending& next = queue_.front();
      if (!seen_.emplace(next.image, next.routine.start).second) {
        next.node->repeated = true;
      } else if (listed_ >= max_routines || next.depth == max_depth) {
        next.node->cut = true;
      } else {
        expand(next);
      }
    }
  }

 private:
  struct Pending {
    Caller* node;
    CodeImage* image;
    Routine routine;
    int depth;
  };

  std::deque<Site> sites_of(const Pending& callee) {
    std::deque<Site> sites;
    const Routine& routine = callee.routine;
    // The compiler moves a routine's unlikely code into a ".cold" part, which may be entered at any address.
    const Range entries = contains(routine.symbol, ".cold") ? Range(routine) : Range{routine.start, routine.start + 1};
    for (const Reference& reference : callee.image->references_to(entries)) sites.push_back({callee.image, reference});
    for (const std::string& symbol : routine.exports) {
      files_.for_each_importer(symbol, [&](CodeImage& image) {
        catch_damage(*callee.node, image, [&] {
          for (const Reference& reference : image.references_to(symbol))
            sites.push_back({&image, reference, image.linked ? "import" : ""});
        });
        if (!sites.empty() && sites.back().image == &image) referring_.insert(&image);
        callee.node->cut = referring_.size() > max_referring_images;
        return !callee.node->cut;
      });
    }
    return sites;
  }

  /// Queues the callers of a stub that only forwards the call. False if nothing calls it: then it is not a stub.
  static bool follow_stub(const Site& site, Address jump, std::deque<Site>& sites) {
    const Address entry = site.image->instruction_set.stub_entry(*site.image, jump);
    const bool is_plt = site.image->is_linkage_stub(jump);
    const std::vector<Reference> entries = site.image->references_to(Range{entry, entry + 1});
    if (!is_plt && std::ranges::count(entries, Reference::call, &Reference::kind) == 0) return false;
    const std::string via = is_plt ? "plt" : site.via.empty() ? "thunk" : site.via;
    for (const Reference& reference : entries) sites.push_back({site.image, reference, via});
    return true;
  }

  /// The state of the search for one routine's callers.
  struct Expansion {
    const Pending& callee;
    std::deque<Site> sites;
    /// The index of each calling routine in the callee's list of callers.
    std::map<std::pair<CodeImage*, Address>, std::size_t> positions;
    std::vector<std::pair<std::size_t, Pending>> found;
    /// By the file that holds them.
    std::map<CodeImage*, AddressUses> uses;
  };

  static void follow(Site site, Expansion& state) {
    const Pending& callee = state.callee;
    Caller& node = *callee.node;
    CodeImage& image = *site.image;
    const Reference::Kind kind = site.reference.kind;
    if (kind == Reference::table) {
      state.uses[&image].slots.push_back(site.reference.site);
      const std::string table = image.variable_at(site.reference.site);
      return note(node, "its address is stored in " + (table.empty() ? "data" : table));
    }
    const auto instruction = image.instruction_set.referring_instruction(image, site.reference.site);
    if (!instruction) return;
    const auto caller = image.routine_at(*instruction);
    if (kind == Reference::address && starts_parallel_region(image, *instruction, callee.routine)) {
      site.via = "openmp";
    } else if (kind == Reference::address) {
      state.uses[&image].instructions.push_back(*instruction);
      return note(node, "its address is taken" + (caller && !caller->name.empty() ? " in " + caller->name : ""));
    }
    if (kind == Reference::jump) {
      if (&image == callee.image && callee.routine.contains(*instruction)) return;
      const bool is_import_thunk = caller && caller->start == *instruction && caller->name == callee.routine.name;
      const bool is_stub = !caller || is_import_thunk || image.is_linkage_stub(*instruction);
      if (is_stub && follow_stub(site, *instruction, state.sites)) return;
    }
    const std::pair key(&image, caller ? caller->start : *instruction);
    if (!state.positions.contains(key)) {
      const std::size_t position = node.callers.size();
      node.callers.push_back(describe(site, *instruction, caller));
      state.positions[key] = position;
      if (caller) state.found.push_back({position, {nullptr, &image, *caller, callee.depth + 1}});
    }
    ++node.callers[state.positions[key]].sites;
  }

  void expand(const Pending& callee) {
    Caller& node = *callee.node;
    Expansion state{callee, sites_of(callee)};
    const bool lacks_files = std::exchange(node.cut, false);
    for (std::size_t count = 0; !state.sites.empty() && !node.cut; state.sites.pop_front()) {
      const Site site = state.sites.front();
      node.cut = ++count > max_sites || listed_ + node.callers.size() >= max_routines;
      if (!node.cut) catch_damage(node, *site.image, [&] { follow(site, state); });
    }
    if (callee.image->linked && !callee.routine.exports.empty()) note(node, "it is exported");
    node.cut = node.cut || lacks_files;
    listed_ += node.callers.size();
    for (auto& [position, pending] : state.found) {
      pending.node = &node.callers[position];
      queue_.push_back(std::move(pending));
    }
    if (callee.depth > 0 && !node.callers.empty()) return;
    // A vtable in the routine's own file is the likeliest to be used.
    auto uses = state.uses.find(callee.image);
    if (uses == state.uses.end()) uses = state.uses.begin();
    if (uses != state.uses.end() && !uses->second.slots.empty() &&
        ++searches_for_candidates_ <= max_searches_for_candidates)
      catch_damage(node, *uses->first,
                   [&] { add_candidates(callee, find_indirect_calls(*uses->first, uses->second, files_)); });
  }

  void add_candidates(const Pending& callee, const IndirectCalls& calls) {
    Caller& node = *callee.node;
    node.candidates_left_out = calls.left_out;
    for (const IndirectCall& call : calls.listed) {
      const Site site{call.image, {.kind = call.is_tail_call ? Reference::jump : Reference::call}, call.via};
      Caller& candidate = node.candidates.emplace_back(describe(site, call.instruction, call.routine));
      candidate.sites = 1;
      candidate.evidence = call.evidence;
      candidate.cut = calls.listed.size() > max_followed_candidates;
    }
    for (std::size_t i = 0; i < calls.listed.size() && !node.candidates[i].cut; ++i)
      queue_.push_back({&node.candidates[i], calls.listed[i].image, calls.listed[i].routine, callee.depth + 1});
  }

  static Caller describe(const Site& site, Address instruction, const std::optional<Routine>& routine) {
    Caller caller{.file = site.image->name,
                  .how = site.reference.kind == Reference::jump ? "tail-call" : "call",
                  .via = site.via};
    const std::string name = routine ? routine->name : "";
    const std::vector<SourcePlace> chain = source_chain(*site.image, instruction, name);
    caller.place = chain.empty() ? SourcePlace{name} : chain.back();
    if (site.image->linked) caller.address = routine ? routine->start : instruction;
    if (!routine) caller.unseen.emplace_back("its start address is unknown");
    return caller;
  }

  SearchedFiles& files_;
  std::size_t searches_for_candidates_ = 0;
  std::deque<Pending> queue_;
  std::set<std::pair<CodeImage*, Address>> seen_;
  std::set<CodeImage*> referring_;
  std::size_t listed_ = 0;
};

}  // namespace

Caller find_callers(CodeImage& image, const Routine& routine, SearchedFiles& files) {
  Caller root{.file = image.name, .place = {routine.name}};
  CallerSearch(files).run(root, image, routine);
  return root;
}

}  // namespace inquest

#include "locate/callers.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

constexpr std::size_t max_routines = 200;
constexpr std::size_t max_sites = 2000;
constexpr int max_depth = 32;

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
  explicit CallerSearch(const std::vector<CodeImage*>& images) : images_(images) {}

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
    for (CodeImage* image : images_) {
      catch_damage(*callee.node, *image, [&] {
        for (const std::string& symbol : routine.exports) {
          for (const Reference& reference : image->references_to(symbol))
            sites.push_back({image, reference, image->linked ? "import" : ""});
        }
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
  };

  static void follow(const Site& site, Expansion& state) {
    const Pending& callee = state.callee;
    Caller& node = *callee.node;
    CodeImage& image = *site.image;
    const Reference::Kind kind = site.reference.kind;
    if (kind == Reference::table) {
      const std::string table = image.variable_at(site.reference.site);
      return note(node, "its address is stored in " + (table.empty() ? "data" : table));
    }
    const auto instruction = image.instruction_set.referring_instruction(image, site.reference.site);
    if (!instruction) return;
    const auto caller = image.routine_at(*instruction);
    if (kind == Reference::address) {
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
    for (std::size_t count = 0; !state.sites.empty() && !node.cut; state.sites.pop_front()) {
      const Site site = state.sites.front();
      node.cut = ++count > max_sites || listed_ + node.callers.size() >= max_routines;
      if (!node.cut) catch_damage(node, *site.image, [&] { follow(site, state); });
    }
    if (callee.image->linked && !callee.routine.exports.empty()) note(node, "it is exported");
    listed_ += node.callers.size();
    for (auto& [position, pending] : state.found) {
      pending.node = &node.callers[position];
      queue_.push_back(std::move(pending));
    }
  }

  static Caller describe(const Site& site, Address instruction, const std::optional<Routine>& routine) {
    Caller caller{.file = site.image->name,
                  .how = site.reference.kind == Reference::call ? "call" : "tail-call",
                  .via = site.via};
    const std::string name = routine ? routine->name : "";
    const std::vector<SourcePlace> chain = source_chain(*site.image, instruction, name);
    caller.place = chain.empty() ? SourcePlace{name} : chain.back();
    if (site.image->linked) caller.address = routine ? routine->start : instruction;
    if (!routine) caller.unseen.emplace_back("its start address is unknown");
    return caller;
  }

  const std::vector<CodeImage*>& images_;
  std::deque<Pending> queue_;
  std::set<std::pair<CodeImage*, Address>> seen_;
  std::size_t listed_ = 0;
};

}  // namespace

Caller find_callers(CodeImage& image, const Routine& routine, const std::vector<CodeImage*>& images) {
  Caller root{.file = image.name, .place = {routine.name}};
  CallerSearch(images).run(root, image, routine);
  return root;
}

}  // namespace inquest

#include "cli/regrouping_output.h"

#include "base/text.h"

namespace inquest {

void print_regrouping(Console& console, const Regrouping& result) {
  console.print([&]<typename Out>(Out& out) {
    if constexpr (std::is_same_v<Out, TerminalText>) {
      out.line(fmt::format("{} moved. Later cases will follow the same rule.", counted(result.moved, "case")));
      std::vector<TerminalText::Row> rows;
      rows.reserve(result.clusters.size());
      for (const Regrouping::Cluster& one : result.clusters)
        rows.push_back({one.id, with_commas(one.count), one.mechanism, one.site});
      out.table({"cluster", "cases", "mechanism", "site"}, rows, "lr");
    } else {
      out.key("moved").integer(result.moved);
      out.key("clusters").objects(result.clusters, [&](const Regrouping::Cluster& one) {
        out.key("id").text(one.id);
        out.key("mechanism").text(one.mechanism);
        out.key("site").text(one.site);
        out.key("count").integer(one.count);
      });
    }
  });
}

}  // namespace inquest

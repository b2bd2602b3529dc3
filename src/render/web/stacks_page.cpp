#include "render/web/stacks_page.h"
#include "base/text.h"
#include "render/json/results_json.h"
#include "render/json/stacks_json.h"
#include "render/shared/stack_summaries.h"

namespace inquest {
namespace embedded {
std::string_view stacks_html();
std::string_view stacks_js();
}  // namespace embedded

std::string stacks_page(const FoldedStacks& stacks, const Warnings& warnings) {
  JsonWriter json;
  json.object([&] {
    json.key("headline").string(headline(stacks));
    json.key("warnings").strings(warnings);
    write_failures(json, stacks.failed);
    write_answers(json, stacks);
    json.key("stacks").objects(stacks.groups, [&](const StackGroup& group) {
      json.key("count").integer(group.threads.size());
      json.key("activity").string(activity_name(group.activity));
      json.key("where").string(group_location(stacks, group));
      json.key("path").strings(call_path(group));
    });
  });
  return fmt::format("{}<script type=\"application/json\" id=\"data\">{}</script>\n<script>\n{}</script>\n",
                     embedded::stacks_html(), json.output(), embedded::stacks_js());
}

}  // namespace inquest

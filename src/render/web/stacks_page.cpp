#include "render/web/stacks_page.h"

#include "base/text.h"
#include "render/json/results_json.h"
#include "render/shared/hang_sections.h"
#include "render/shared/hang_sentences.h"
#include "render/shared/stack_summaries.h"
#include "render/web/wait_drawing.h"

namespace inquest {
namespace embedded {
std::string_view dagre_js();
std::string_view stacks_css();
std::string_view stacks_html();
std::string_view stacks_js();
}  // namespace embedded
namespace {

void write_graph(JsonWriter& json, const WaitDrawing& graph) {
  json.key("boxes").objects(graph.boxes, [&](const WaitDrawing::Box& box) {
    json.key("title").string(box.title);
    json.key("site").string(box.site);
    json.key("is_cause").boolean(box.is_cause);
  });
  json.key("arrows").objects(graph.arrows, [&](const WaitDrawing::Arrow& arrow) {
    json.key("from").integer(arrow.from);
    json.key("to").integer(arrow.to);
    json.key("label").string(arrow.label);
    json.key("is_in_cycle").boolean(arrow.is_in_cycle);
  });
  json.key("left_out").integer(graph.left_out);
}

void write_section(JsonWriter& json, const HangSection& section) {
  json.key("heading").string(section.heading);
  json.key("is_alarm").boolean(section.is_alarm);
  json.key("sentences").array(section.sentences, [&](const auto& sentence) { json.string(sentence.text); });
}

void write_group(JsonWriter& json, const FoldedStacks& stacks, const StackGroup& group) {
  json.key("before").integer(group.before);
  json.key("activity").string(activity_name(group.activity));
  json.key("where").string(group_location(stacks, group));
  json.key("path").array(call_path(group), [&](const CallStep& step) { json.strings({step.function, step.place}); });
  json.key("threads").array(group.threads, [&](const ThreadReference& thread) {
    json.array(std::array<std::optional<std::int64_t>, 3>{thread.id, thread.source, thread.name},
               [&](std::optional<std::int64_t> number) { json.integer(number); });
  });
}

}  // namespace

std::string stacks_page(const FoldedStacks& stacks, const Warnings& warnings) {
  const WaitDrawing graph = wait_drawing(stacks);
  JsonWriter json;
  json.object([&] {
    json.key("headline").string(headline(stacks));
    json.key("is_comparison").boolean(stacks.is_comparison);
    json.key("warnings").strings(warnings);
    write_failures(json, stacks.failed);
    json.key("job").string(stacks.is_comparison || stacks.summary.empty() ? "" : job_sentence(stacks));
    json.key("roll_call").strings(roll_call_sentences(stacks.ranks));
    json.key("sections").objects(hang_sections(stacks), [&](const HangSection& one) { write_section(json, one); });
    json.key("graph").object([&] { write_graph(json, graph); });
    json.key("stacks").objects(stacks.groups, [&](const StackGroup& group) { write_group(json, stacks, group); });
    json.key("thread_names").strings(stacks.thread_names);
    json.key("sources").objects(stacks.sources, [&](const Source& source) {
      json.key("host").string(source.host);
      json.key("rank").integer(source.rank);
    });
  });
  return fmt::format(R"({}<style>
{}</style>
<script type="application/json" id="data">{}</script>
<script>
{}</script>
<script>
{}</script>
)",
                     embedded::stacks_html(), embedded::stacks_css(), json.output(),
                     graph.boxes.empty() ? "" : embedded::dagre_js(), embedded::stacks_js());
}

}  // namespace inquest

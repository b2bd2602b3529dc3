#include "render/web/pages.h"

#include "base/text.h"
#include "base/unicode.h"
#include "render/json/case_json.h"
#include "render/json/study_page_json.h"
#include "render/shared/conclusions.h"

namespace inquest {
namespace embedded {
std::string_view chart_js();
std::string_view page_html();
std::string_view page_js();
std::string_view report_js();
std::string_view sign_in_html();
std::string_view sign_in_js();
std::string_view style_css();
}  // namespace embedded

namespace {

/// Safe in an element's content, but not in an attribute.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) html += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return html;
}

std::string report_data(const Report& report) {
  constexpr std::size_t max_notes = 100;
  JsonWriter json;
  json.object([&] {
    json.key("title").string(report.title);
    json.key("selection").text(selection_sentence(report));
    write_study_page(
        json, report.page, [&](const Cluster& cluster) { return report.typical_cases.contains(cluster.id); },
        max_notes);
    json.key("typical_cases").object([&] {
      for (const auto& entry : report.typical_cases) {
        json.key(entry.first).object([&] {
          write_case(json, entry.second, report.with_variables);
          json.key("warnings").strings(entry.second.derived.warnings);
        });
      }
    });
    json.key("warnings").strings(report.page.listed.warnings);
  });
  return json.output();
}

/// Mail and ticket systems preview an attachment without running its scripts.
std::string without_scripts(const Report& report) {
  std::string html =
      fmt::format("<h1>{}</h1>\n<p>{}\n<ul>\n", escaped(report.title), escaped(selection_sentence(report)));
  const AnnotatedStudy& whole = report.page.whole;
  for (const Conclusion& conclusion : conclusions(*whole.study, whole.histories, Room::page))
    html += fmt::format("<li>{}\n", escaped(conclusion.sentence));
  html += "</ul>\n";
  for (const std::string& warning : report.page.listed.warnings)
    html += fmt::format("<p>Warning: {}\n", escaped(warning));
  return html + "<p>The evidence appears in a browser that runs this page's scripts.\n";
}

}  // namespace

std::string report_html(const Report& report) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<title>{}</title>
<link rel="icon" href="data:,">
<main>
{}</main>
<style>
{}</style>
<script type="application/json" id="data">{}</script>
<script>
{}</script>
<script>
{}</script>
)",
                     escaped(report.title), without_scripts(report), embedded::style_css(), report_data(report),
                     embedded::chart_js(), embedded::report_js());
}

std::string_view page_html() {
  return embedded::page_html();
}

std::string_view page_css() {
  return embedded::style_css();
}

std::string page_js() {
  return fmt::format("{};\n{}", embedded::chart_js(), embedded::page_js());
}

std::string sign_in_html() {
  return fmt::format("{}<style>\n{}</style>\n<script>\n{}</script>\n", embedded::sign_in_html(), embedded::style_css(),
                     embedded::sign_in_js());
}

}  // namespace inquest

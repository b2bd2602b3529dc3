#include "app/locating/locate.h"
#include "base/file.h"
#include "base/output_file.h"
#include "binary/search/file_search.h"
#include "locate/images/code_image.h"
#include "locate/locator.h"
#include "locate/snippet/snippet.h"
#include "render/json/locate_json.h"
#include "render/text/locating/locate_text.h"
#include "targets.h"

namespace inquest::fuzz {
namespace {

constexpr std::string_view small_listing =
    "; Function compile flags: /Ogtp\n; File a.cpp\n_TEXT\tSEGMENT\n_inner\tPROC\n; 3    : {\n"
    "  00000\t55\t\t push\t ebp\n  00001\t8b ec\t\t mov\t ebp, esp\n"
    "  00003\t8d 4c 24 04\t lea\t ecx, DWORD PTR _name$[esp+4]\n  00007\t8b 51 2c\t mov\t edx, DWORD PTR [ecx+44]\n"
    "  0000a\t68 00 00 00 00\t push\t OFFSET _name\n  0000f\tff d2\t\t call\t edx\n  00011\t85 c0\t\t test\t eax, eax\n"
    "  00013\t7d 01\t\t jge\t SHORT $LN1\n  00015\t5d\t\t pop\t ebp\n  00016\tc3\t\t ret\t 0\n_inner\tENDP\n"
    "_outer\tPROC\n; 9    : inner();\n  00020\te8 00 00 00 00\t call\t _inner\n  00025\tc3\t\t ret\t 0\n_outer\tENDP\n";

void render_result(const LocateResult& result) {
  render([&](auto& out) { write_result(out, result); });
}

void search(const Snippet& snippet, const Files& files) {
  Warnings warnings;
  LocateResult result = find_snippet(snippet, {.files = files}, warnings);
  result.runs = {snippet};
  render_result(result);
}

/// Code that the file really holds, so that names, lines and callers are looked up. Empty if it holds none.
Snippet own_code(const Files& files) {
  constexpr std::size_t length = 12;
  CodeImages images;
  open_images(files[0], {{}, std::make_shared<FileSearch>(SearchPaths{})}, images);
  if (images.empty() || images.back()->blocks.empty()) return {};
  const std::vector<CodeBlock>& blocks = images.back()->blocks;
  const ByteView code = blocks[blocks.size() / 2].bytes;
  const ByteView part = code.subspan(code.size() / 2).first(std::min(length, code.size() - code.size() / 2));
  return {.bytes = {part.begin(), part.end()}, .known = std::vector(part.size(), true)};
}

}  // namespace

void read_as_snippet(const Files& files) {
  const std::string listing = files[0] + ".cod";
  write_file(listing, small_listing);
  Warnings warnings;
  const std::string text = read_file(files[0], max_paste_size);
  render_result(locate(text.starts_with('=') && text.size() > 1
                           ? LocateOptions{.bytes = text.substr(1), .files = {listing}}
                           : LocateOptions{.input = files[0], .files = {listing}},
                       warnings));
}

void read_as_code(const Files& files) {
  const Snippet own = own_code(files);
  if (!own.bytes.empty()) search(own, files);
  // The third matches nothing, so that the file is indexed.
  static const std::array common = {read_bytes("c3"), read_paste("00401000 test eax,eax\n00401002 ret").front(),
                                    read_bytes("8b 47 08 85 c0 74 02 ff d0 35 11 22 33 44 c3"),
                                    read_paste("main+0x4").front()};
  search(common.at(own.bytes.empty() ? 0 : own.bytes[0] % common.size()), files);
}

}  // namespace inquest::fuzz

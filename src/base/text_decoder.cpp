#include "base/text_decoder.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"

namespace inquest {
namespace {

void check(UErrorCode status) {
  if (status > U_ZERO_ERROR) fail("cannot convert text to UTF-8: {}", u_errorName(status));
}

}  // namespace

/// ICU is asked only which Unicode form the text has, if any. A label or a paste has too few accented letters for it to
/// tell code pages apart, and Windows-1252 is the one code page that inquest reads.
std::string detect_encoding(std::string_view text) {
  // Out of 100. ICU gives every text up to 20 as UTF-16, and plain ASCII 15 as UTF-8.
  constexpr int min_confidence = 25;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  const icu::LocalUEnumerationPointer all(ucsdet_getAllDetectableCharsets(detector.getAlias(), &status));
  while (const char* name = uenum_next(all.getAlias(), nullptr, &status))
    ucsdet_setDetectableCharset(detector.getAlias(), name, name == std::string_view("UTF-8") || is_utf16(name),
                                &status);
  const std::string_view start = text.substr(0, INT_MAX);
  ucsdet_setText(detector.getAlias(), start.data(), static_cast<int>(start.size()), &status);
  const UCharsetMatch* best = ucsdet_detect(detector.getAlias(), &status);
  const bool is_unicode = best != nullptr && ucsdet_getConfidence(best, &status) >= min_confidence;
  return is_unicode ? ucsdet_getName(best, &status) : "windows-1252";
}

struct TextDecoder::Converters {
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  /// ICU converts through UTF-16, and keeps what is pending here.
  std::array<UChar, 1024> pivot{};
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
};

TextDecoder::TextDecoder(const std::string& encoding) : converters_(std::make_unique<Converters>()) {
  UErrorCode status = U_ZERO_ERROR;
  converters_->from.adoptInstead(ucnv_open(encoding.c_str(), &status));
  converters_->to.adoptInstead(ucnv_open("UTF-8", &status));
  check(status);
}

TextDecoder::~TextDecoder() = default;

void TextDecoder::append(std::string_view piece, std::string& out) {
  auto& [from, to, pivot, pivot_source, pivot_target] = *converters_;
  std::array<char, 8192> block{};
  const char* source = piece.data();
  UErrorCode status = piece.empty() ? U_ZERO_ERROR : U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    char* target = block.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, block.data() + block.size(), &source,
                   piece.data() + piece.size(), pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(),
                   /*reset=*/0, /*flush=*/0, &status);
    out.append(block.data(), target);
  }
  check(status);
}

}  // namespace inquest

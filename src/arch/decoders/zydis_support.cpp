#include "arch/decoders/zydis_support.h"

namespace inquest {
namespace {

ZydisDecoder make_decoder(ZydisMachineMode mode, ZydisStackWidth width) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, mode, width);
  return decoder;
}

ZydisFormatter make_formatter() {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto property : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                              ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
    ZydisFormatterSetProperty(&formatter, property, ZYDIS_PADDING_DISABLED);
  }
  return formatter;
}

}  // namespace

const ZydisDecoder& zydis_decoder(unsigned pointer_size) {
  static const ZydisDecoder wide = make_decoder(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  static const ZydisDecoder narrow = make_decoder(ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
  return pointer_size == 8 ? wide : narrow;
}

bool ZydisInstruction::decode(unsigned pointer_size, ByteView bytes) {
  return ZYAN_SUCCESS(
      ZydisDecoderDecodeFull(&zydis_decoder(pointer_size), bytes.data(), bytes.size(), &info, operands.data()));
}

std::string ZydisInstruction::text(Address address) const {
  static const ZydisFormatter formatter = make_formatter();
  std::array<char, 256> buffer{};
  ZydisFormatterFormatInstruction(&formatter, &info, operands.data(), info.operand_count_visible, buffer.data(),
                                  buffer.size(), address, nullptr);
  return buffer.data();
}

}  // namespace inquest

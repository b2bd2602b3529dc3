#include "locate/cpu/x86/mnemonics.h"

#include <map>
#include <set>
#include <string>

#include "base/scanner.h"

namespace inquest::locate_x86 {
namespace {

using Spellings = std::multimap<std::string, ZydisMnemonic, std::less<>>;

// Each entry is a debugger's spelling, then Zydis's.
constexpr std::string_view other_conditions =
    "e=z ne=nz a=nbe ae=nb na=be nae=b c=b nc=nb g=nle ge=nl ng=le nge=l pe=p po=np";
constexpr std::string_view other_names =
    "movabs=mov sal=shl retn=ret retf=ret lret=ret lcall=call ljmp=jmp wait=fwait xchg=nop int=int3 "
    "cbtw=cbw cwtl=cwde cltq=cdqe cwtd=cwd cltd=cdq cqto=cqo movslq=movsxd "
    "movsbw=movsx movsbl=movsx movsbq=movsx movswl=movsx movswq=movsx "
    "movzbw=movzx movzbl=movzx movzbq=movzx movzwl=movzx movzwq=movzx "
    "pushf=pushfq pushf=pushfd popf=popfq popf=popfd pusha=pushad popa=popad iret=iretd fildl=fild fildll=fild "
    "fistpll=fistp fisttpll=fisttp fistpl=fistp "
    "fsub=fsubr fsubr=fsub fsubp=fsubrp fsubrp=fsubp fdiv=fdivr fdivr=fdiv fdivp=fdivrp fdivrp=fdivp "
    "fucompi=fucomip fcompi=fcomip";

constexpr std::string_view float_tests =
    "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq unord_s neq_us nlt_uq "
    "nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";

Spellings make_spellings() {
  Spellings spellings;
  for (int value = ZYDIS_MNEMONIC_INVALID + 1; value <= ZYDIS_MNEMONIC_MAX_VALUE; ++value) {
    const auto mnemonic = static_cast<ZydisMnemonic>(value);
    spellings.emplace(ZydisMnemonicGetString(mnemonic), mnemonic);
  }
  const Spellings own = spellings;
  const auto add = [&](const std::string& spelling, const std::string& name) {
    if (const auto found = own.find(name); found != own.end()) spellings.emplace(spelling, found->second);
  };
  const auto add_pairs = [&](const std::string& stem, std::string_view pairs) {
    for (const std::string_view pair : split_words(pairs)) {
      const auto sides = split(pair, '=');
      add(stem + std::string(sides[0]), stem + std::string(sides[1]));
    }
  };
  add_pairs("", other_names);
  for (const char* stem : {"j", "set", "cmov"}) add_pairs(stem, other_conditions);
  for (const std::string stem : {"movs", "stos", "lods", "scas", "cmps"}) {
    for (const char size : {'b', 'w', 'd', 'q'}) add(stem, stem + size);
  }
  // Debuggers write a comparison's immediate as a part of its mnemonic.
  for (const std::string_view test : split_words(float_tests)) {
    for (const char* type : {"ss", "sd", "ps", "pd", "sh", "ph"}) {
      for (const char* stem : {"cmp", "vcmp"}) add(stem + std::string(test) + type, std::string(stem) + type);
    }
  }
  for (const std::string_view test : split_words("eq lt le false neq nlt nle true ge gt")) {
    for (const char* type : {"b", "w", "d", "q", "ub", "uw", "ud", "uq"}) {
      for (const char* stem : {"vpcmp", "vpcom"}) add(stem + std::string(test) + type, std::string(stem) + type);
    }
  }
  for (const std::string stem : {"pclmul", "vpclmul"}) {
    for (const char* halves : {"lqlq", "hqlq", "lqhq", "hqhq"}) add(stem + halves + "dq", stem + "qdq");
  }
  return spellings;
}

}  // namespace

std::vector<ZydisMnemonic> mnemonics_named(std::string_view word) {
  static const Spellings spellings = make_spellings();
  std::vector<ZydisMnemonic> found;
  const auto add = [&](std::string_view name) {
    for (auto [entry, end] = spellings.equal_range(name); entry != end; ++entry) found.push_back(entry->second);
  };
  add(word);
  // AT&T syntax appends the operand's size. "movq" is also an instruction of its own.
  const std::string_view sizes = word.starts_with('f') ? "slqt" : word.starts_with('v') ? "lqxyz" : "bwlq";
  if (word.size() > 2 && (found.empty() || word == "movq") && contains(sizes, word.substr(word.size() - 1))) {
    add(word.substr(0, word.size() - 1));
  }
  return found;
}

ZydisRegister register_named(std::string_view word) {
  static const auto registers = [] {
    std::map<std::string_view, ZydisRegister> all;
    for (int value = 1; value <= ZYDIS_REGISTER_MAX_VALUE; ++value) {
      all.emplace(ZydisRegisterGetString(static_cast<ZydisRegister>(value)), static_cast<ZydisRegister>(value));
    }
    return all;
  }();
  const auto found = registers.find(word);
  return found != registers.end() ? found->second : ZYDIS_REGISTER_NONE;
}

bool is_instruction_prefix(std::string_view word) {
  static const std::set<std::string_view> prefixes = {"lock",    "rep", "repe", "repz",  "repne", "repnz",  "bnd",
                                                      "notrack", "cs",  "ds",   "es",    "ss",    "data16", "data32",
                                                      "addr32",  "fs",  "gs",   "{vex}", "{evex}"};
  return prefixes.contains(word) || word.starts_with("rex");
}

bool starts_with_mnemonic(std::string_view text) {
  const std::string word = to_lower(Scanner(trim(text)).word());
  return is_instruction_prefix(word) || !mnemonics_named(word).empty();
}

}  // namespace inquest::locate_x86

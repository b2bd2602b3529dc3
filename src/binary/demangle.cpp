#include "binary/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "base/text.h"
#include "process/child_process.h"
#include "signature/function_name.h"

// The C++ runtime's demangler in its callback form, which can be stopped by throwing from the callback.
extern "C" int __gcclibcxx_demangle_callback(const char* name, void (*take)(const char*, std::size_t, void*), void* to);

namespace inquest {
namespace {

// The demanglers recurse, and a name can be crafted to expand exponentially.
constexpr std::size_t max_symbol_length = 4096;
constexpr std::size_t max_demangled_length = 64 << 10;

/// Returns the name unchanged if it cannot be demangled.
std::string demangle_itanium(const std::string& name) try {
  const auto append = [](const char* piece, std::size_t size, void* to) {
    // The demangler allocates only on the stack, so throwing leaks nothing.
    if (static_cast<std::string*>(to)->append(piece, size).size() > max_demangled_length)
      throw std::length_error("a demangled name");
  };
  std::string readable;
  return __gcclibcxx_demangle_callback(name.c_str(), append, &readable) == 0 ? readable : name;
} catch (const std::length_error&) {
  return name;
}

/// LLVM's demanglers cannot be stopped, and each back-reference in a name can double the output. A name with many
/// possible back-references is therefore demangled in a child process, with a CPU time limit.
template <typename Demangle>
std::string demangle_with_llvm(const std::string& name, std::ptrdiff_t references, const Demangle& demangle) {
  constexpr std::ptrdiff_t max_references_in_process = 12;
  constexpr std::chrono::milliseconds max_cpu_time(50);
  const auto work = [&] {
    const std::unique_ptr<char, decltype(&std::free)> readable(demangle(), std::free);
    return readable && std::strlen(readable.get()) <= max_demangled_length ? readable.get() : name;
  };
  return references <= max_references_in_process ? work() : run_briefly(max_cpu_time, work).value_or(name);
}

/// Rust's legacy mangling is Itanium's, with escapes and a hash at the end.
std::string tidy_legacy_rust(std::string name) {
  constexpr std::size_t hash_length = 19;
  if (name.size() <= hash_length) return name;
  const std::string_view hash = std::string_view(name).substr(name.size() - hash_length);
  if (!hash.starts_with("::h") || !std::all_of(hash.begin() + 3, hash.end(), is_hex_digit)) return name;
  name.resize(name.size() - hash_length);
  constexpr auto escapes = std::to_array<std::pair<std::string_view, std::string_view>>({{"_$LT$", "<"},
                                                                                         {"$LT$", "<"},
                                                                                         {"$GT$", ">"},
                                                                                         {"$RF$", "&"},
                                                                                         {"$BP$", "*"},
                                                                                         {"$C$", ","},
                                                                                         {"$LP$", "("},
                                                                                         {"$RP$", ")"},
                                                                                         {"$u20$", " "},
                                                                                         {"_$u7b$", "{"},
                                                                                         {"$u7b$", "{"},
                                                                                         {"$u7d$", "}"},
                                                                                         {"$u5b$", "["},
                                                                                         {"$u5d$", "]"},
                                                                                         {"$u2b$", "+"},
                                                                                         {"$u3b$", ";"},
                                                                                         {"..", "::"}});
  for (const auto& [escape, text] : escapes) {
    for (std::size_t at = name.find(escape); at != std::string::npos; at = name.find(escape, at + 1)) {
      name.replace(at, escape.size(), text);
    }
  }
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // The demanglers would stop at a NUL, and so drop the rest of the name.
  if (symbol.find('\0') != std::string_view::npos) return std::string(symbol);
  if (symbol.size() > max_symbol_length) return std::string(symbol);
  if (symbol.starts_with('?')) {
    const auto flags =
        static_cast<llvm::MSDemangleFlags>(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                                           llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
    return demangle_with_llvm(std::string(symbol), std::ranges::count_if(symbol, is_digit),
                              [&] { return llvm::microsoftDemangle(symbol, nullptr, nullptr, flags); });
  }
  std::string name(without_clone_suffix(symbol.substr(0, symbol.find('@', 1))));
  if (name.starts_with("_R"))
    return demangle_with_llvm(name, std::ranges::count(name, 'B'), [&] { return llvm::rustDemangle(name); });
  // gfortran names a module's procedure "__module_MOD_procedure".
  if (const std::size_t mark = name.find("_MOD_"); name.starts_with("__") && mark > 2 && mark != std::string::npos)
    return name.substr(2, mark - 2) + "::" + name.substr(mark + 5);
  if (!name.starts_with("_Z")) return name;
  // GNU's demangler spells lambdas and templates as gdb does, so names agree with users' logs.
  return tidy_legacy_rust(demangle_itanium(name));
}

std::string demangle_type(std::string_view name) {
  // A leading star marks a type that is local to one file.
  const std::string mangled(name.substr(name.starts_with('*') ? 1 : 0, max_symbol_length));
  return demangle_itanium(mangled);
}

}  // namespace inquest

#pragma once

#include <string>
#include <string_view>

#include "model/frame.h"

namespace inquest {

/// A function's name as it survives a rebuild: without return type, parameters, qualifiers, ABI tags, symbol version
/// or clone suffix. "int Tree<int>::get(int) const [clone .cold]" becomes "Tree<int>::get".
std::string bare_name(std::string_view function);

/// The frame's bare name; else its whole `frame_label`, as a module's name may hold spaces and brackets.
std::string bare_label(const Frame& frame);
/// The same with the source line: "Tree::update (tree.cpp:12)".
std::string site_label(const Frame& frame);

/// Drops ".cold", ".isra.0", ".llvm.123" and the like from a symbol.
std::string_view without_clone_suffix(std::string_view symbol);

/// The public name behind one of glibc's internal aliases: "__GI___libc_free" becomes "free".
std::string_view public_name(std::string_view function);

}  // namespace inquest

find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zydis REQUIRED)

# Each shared library slows every start-up, so these two are static. On Debian 12, libarchive already loads libicuuc.
find_package(ICU REQUIRED COMPONENTS uc)
find_library(icu_detector NAMES libicui18n.a icui18n REQUIRED)
find_library(utf8proc NAMES libutf8proc.a utf8proc REQUIRED)
add_library(unicode_parts INTERFACE)
target_link_libraries(unicode_parts INTERFACE ${icu_detector} ICU::uc ${utf8proc})

# Static components only: loading the shared libLLVM would slow every start-up.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
# None of these parts uses Z3, which LLVM names by a path that is wrong in a sysroot.
get_target_property(support_libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER support_libraries EXCLUDE REGEX libz3)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_libraries}")
add_library(llvm_parts INTERFACE)
target_include_directories(llvm_parts SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_parts INTERFACE LLVMDemangle LLVMObject LLVMDebugInfoPDB LLVMDebugInfoCodeView
  LLVMAArch64Disassembler LLVMAArch64Desc LLVMAArch64Info)

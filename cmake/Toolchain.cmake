set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let a second checkout reuse the first one's objects. Without the sloppiness settings, ccache does
  # not cache a file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Every input is untrusted, so container bounds stay checked in release builds.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:--build-id)

# Only the static libsupc++ has the demangler's callback interface, which can be interrupted. It is linked last, so it
# supplies nothing else.
set(CMAKE_CXX_STANDARD_LIBRARIES "-lstdc++ -lsupc++")

set(INQUEST_SANITIZE "" CACHE STRING "A list for -fsanitize=; scripts/sanitize and scripts/fuzz set it")
if(INQUEST_SANITIZE)
  add_compile_options(-fsanitize=${INQUEST_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${INQUEST_SANITIZE})
  # clang warns about deprecated functions that libstdc++ 12 itself calls.
  add_compile_options(-Wno-deprecated-declarations)
endif()

find_program(LLD ld.lld PATHS /usr/lib/llvm-19/bin NO_DEFAULT_PATH)
if(LLD)
  add_link_options(-B/usr/lib/llvm-19/bin -fuse-ld=lld)
endif()

add_library(inquest_warnings INTERFACE)
# Designated initialisers leave members at their defaults on purpose. gcc 12's checks of overlap and bounds misfire
# inside std::string. gcc 14's -Wdangling-reference misfires on any function that takes a temporary and returns a
# reference.
set(old_gcc $<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>)
set(new_gcc $<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>)
target_compile_options(inquest_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  $<${old_gcc}:-Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread>
  $<${new_gcc}:-Wno-dangling-reference>
  $<$<BOOL:${INQUEST_WERROR}>:-Werror>)

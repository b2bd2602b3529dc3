# One precompiled header for all targets. -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns it off.
# With gcc, ccache shares objects between checkouts. clang's header holds absolute paths, so its objects are cached for
# one folder only.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  # The header and its users must agree on -pthread, which some libraries would add for their own users only.
  add_compile_options(-pthread)
  # ccache needs these to cache the header's users.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

  file(CONFIGURE OUTPUT precompiled_header.cpp CONTENT "")
  add_library(inquest_precompiled_header OBJECT ${PROJECT_BINARY_DIR}/precompiled_header.cpp)
  target_link_libraries(inquest_precompiled_header PRIVATE fmt::fmt inquest_warnings)
  # Only what most files include: gcc pays for each header here in every file, and <chrono>, <filesystem>, <thread> and
  # <fmt/format.h> cost more than they save.
  target_precompile_headers(inquest_precompiled_header PRIVATE
    <algorithm> <array> <cstdint> <cstring> <functional> <map> <memory> <optional> <set> <span> <stdexcept> <string>
    <string_view> <unordered_map> <utility> <variant> <vector> <fmt/core.h>)
endif()

function(inquest_use_precompiled_header target)
  if(TARGET inquest_precompiled_header)
    target_precompile_headers(${target} REUSE_FROM inquest_precompiled_header)
  endif()
endfunction()

# The header was compiled with another optimisation level than this file's.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/cli/command_line.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

file(GLOB sources CONFIGURE_DEPENDS read_as_*.cpp)
add_library(fuzz_targets STATIC targets.cpp ${sources})
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC inquest_app inquest_render PRIVATE PkgConfig::simdjson inquest_warnings)
inquest_use_precompiled_header(fuzz_targets)

# Compiled in every build of the tests, so that it cannot go stale. Linking it needs libFuzzer.
add_library(fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets PRIVATE inquest_warnings)
if(INQUEST_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

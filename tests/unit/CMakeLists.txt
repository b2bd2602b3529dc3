find_package(GTest REQUIRED)
add_subdirectory(../fuzz ../fuzz)
add_subdirectory(fake_process)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE inquest_collect inquest_render fake_process fuzz_targets GTest::gtest_main)
inquest_use_precompiled_header(unit_tests)
set_source_files_properties(findings_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FINDINGS="${PROJECT_SOURCE_DIR}/tests/fuzz/findings")
add_test(NAME unit COMMAND unit_tests)

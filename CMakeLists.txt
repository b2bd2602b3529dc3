cmake_minimum_required(VERSION 3.25)
project(inquest VERSION 0.1.0 LANGUAGES C CXX)

option(INQUEST_TESTS "Build the unit tests" OFF)
option(INQUEST_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Data flows one way: a layer may include only the layers that it names here.
inquest_layer(base LIBRARIES PkgConfig::xxhash PkgConfig::zstd PkgConfig::lz4 PkgConfig::lzma ZLIB::ZLIB
  PkgConfig::archive)
inquest_layer(model USES base LIBRARIES PkgConfig::simdjson)
inquest_layer(net USES base LIBRARIES PkgConfig::httplib)
inquest_layer(binary USES base model
  LIBRARIES Boost::headers ZLIB::ZLIB PkgConfig::deflate PkgConfig::zstd PkgConfig::libdw Zydis::Zydis llvm_parts
  nlohmann_json::nlohmann_json)
inquest_layer(dump USES base model binary LIBRARIES llvm_parts)
inquest_layer(unwind USES base model binary dump)
inquest_layer(stacks USES base model binary dump unwind LIBRARIES nlohmann_json::nlohmann_json)
inquest_layer(locate USES base model binary LIBRARIES PkgConfig::libdw Zydis::Zydis llvm_parts)
inquest_layer(diagnose USES base model binary dump unwind stacks)
inquest_layer(store USES base model net LIBRARIES SQLite::SQLite3 nlohmann_json::nlohmann_json)
inquest_layer(study USES base model LIBRARIES Boost::headers)
inquest_layer(app USES base model binary dump unwind stacks locate diagnose store study)
inquest_layer(render USES base model)
inquest_layer(collect USES base model net binary dump app LIBRARIES nlohmann_json::nlohmann_json)
inquest_layer(server USES base model net store study app render LIBRARIES PkgConfig::httplib nlohmann_json::nlohmann_json)
inquest_layer(cli USES base model net binary stacks app store render collect server LIBRARIES CLI11::CLI11)
inquest_layer(manual USES base cli)
inquest_check_layers()
inquest_list_commands()

inquest_embed(model runtime_frames src/model/runtime_frames.txt)
include(cmake/WebAssets.cmake)
set_source_files_properties(src/cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS INQUEST_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -Os)

add_executable(inquest src/main.cpp)
target_link_libraries(inquest PRIVATE inquest_cli inquest_warnings)

include(cmake/Install.cmake)

if(INQUEST_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/simulator)
endif()

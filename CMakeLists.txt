cmake_minimum_required(VERSION 3.25)
project(inquest VERSION 0.1.0 LANGUAGES C CXX)

option(INQUEST_TESTS "Build the unit tests" OFF)
option(INQUEST_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Data flows one way: a layer may include only the layers that it names here.
inquest_layer(base LIBRARIES PkgConfig::xxhash PkgConfig::zstd unicode_parts OpenSSL::Crypto)
inquest_layer(model USES base)
inquest_layer(arch USES base model LIBRARIES Zydis::Zydis llvm_parts)
inquest_layer(process USES base)
inquest_layer(net USES base LIBRARIES Boost::headers OpenSSL::SSL)
inquest_layer(input USES base model net
  LIBRARIES PkgConfig::zstd PkgConfig::lz4 PkgConfig::lzma ZLIB::ZLIB PkgConfig::archive)
inquest_layer(signature USES base model)
inquest_layer(codec USES base model arch signature LIBRARIES PkgConfig::simdjson)
inquest_layer(binary USES base model arch process input signature codec
  LIBRARIES Boost::headers ZLIB::ZLIB PkgConfig::isal PkgConfig::zstd PkgConfig::libdw llvm_parts)
inquest_layer(dump USES base model arch input binary LIBRARIES llvm_parts)
inquest_layer(unwind USES base model signature binary dump)
inquest_layer(code USES base model arch binary dump unwind)
inquest_layer(values USES base model arch binary dump unwind code)
inquest_layer(runtime USES base model arch signature binary dump unwind code)
inquest_layer(waits USES base model)
inquest_layer(logs USES base model input signature codec binary)
inquest_layer(stacks USES base model input signature codec arch dump unwind runtime waits logs)
inquest_layer(locate USES base model arch process input signature binary logs
  LIBRARIES PkgConfig::libdw Zydis::Zydis llvm_parts)
inquest_layer(diagnose USES base model arch signature binary dump unwind code values runtime waits)
inquest_layer(store USES base model arch signature codec net LIBRARIES SQLite::SQLite3)
inquest_layer(study USES base model signature LIBRARIES Eigen3::Eigen)
inquest_layer(app USES base model arch process input signature codec binary dump runtime logs stacks locate diagnose
  store study)
inquest_layer(render USES base model arch signature codec)
inquest_layer(collect USES base model process input codec net binary dump app)
inquest_layer(server USES base model input signature codec net process store study app render collect
  LIBRARIES PkgConfig::deflate Boost::headers OpenSSL::SSL)
inquest_layer(cli USES base model process codec net binary stacks store study app render collect server
  LIBRARIES CLI11::CLI11)
inquest_layer(manual USES base cli)
inquest_check_layers()
inquest_list_commands()

inquest_embed(signature runtime_frames src/signature/runtime_frames.txt)
include(cmake/WebAssets.cmake)
set_source_files_properties(src/cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS INQUEST_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

add_executable(inquest src/main.cpp)
target_link_libraries(inquest PRIVATE inquest_cli inquest_warnings)

include(cmake/Install.cmake)
include(cmake/Portable.cmake)

if(INQUEST_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/simulator)
  add_subdirectory(tests/fitting)
endif()

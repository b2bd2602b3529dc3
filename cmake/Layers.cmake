include(${CMAKE_CURRENT_LIST_DIR}/PrecompiledHeader.cmake)

# inquest_layer(NAME USES layers... LIBRARIES targets...) makes one library of src/NAME.
function(inquest_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(inquest_${name} STATIC ${sources})
  target_include_directories(inquest_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM layer_USES PREPEND inquest_ OUTPUT_VARIABLE used)
  target_link_libraries(inquest_${name} PUBLIC ${used} fmt::fmt PRIVATE ${layer_LIBRARIES} inquest_warnings)
  inquest_use_precompiled_header(inquest_${name})
  string(JOIN "," rule ${name} ${layer_USES})
  set_property(GLOBAL APPEND PROPERTY inquest_layer_rules ${rule})
endfunction()

# Fails the build when a file includes a header of a layer that is not in its own layer's USES.
function(inquest_check_layers)
  get_property(rules GLOBAL PROPERTY inquest_layer_rules)
  string(JOIN ":" rules ${rules})
  add_custom_target(check_layers ALL
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/src -DRULES=${rules}
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
    COMMENT "Checking the layers"
    VERBATIM)
endfunction()

# Defines `all_commands()` from the files in src/cli/commands.
function(inquest_list_commands)
  file(GLOB files CONFIGURE_DEPENDS src/cli/commands/*.cpp)
  foreach(path IN LISTS files)
    cmake_path(GET path STEM name)
    string(APPEND declarations "std::unique_ptr<Command> ${name}_command();\n")
    string(APPEND calls "  all.push_back(${name}_command());\n")
  endforeach()
  file(CONFIGURE OUTPUT all_commands.cpp @ONLY CONTENT [[
#include "cli/command.h"
namespace inquest {
@declarations@
std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> all;
@calls@  return all;
}
}
]])
  target_sources(inquest_cli PRIVATE ${PROJECT_BINARY_DIR}/all_commands.cpp)
endfunction()

# Compiles a text file into a layer as `std::string_view inquest::embedded::NAME()`.
function(inquest_embed layer name path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} content)
  set(output ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <string_view>
namespace inquest::embedded {
std::string_view @name@() { return R"embedded(@content@)embedded"; }
}
]])
  target_sources(inquest_${layer} PRIVATE ${output})
endfunction()

# The portable program is the same code, linked with every library that Debian has in static form.
# packaging/portable/make_archive.py bundles the rest, with the loader that the launcher starts.
set(static_names archive sqlite3 ssl crypto icui18n icuuc icudata utf8proc xxhash zstd lz4 lzma bz2 deflate z)
# The static libraries of elfutils 0.192, in Debian 13, lack some of their own functions.
if(libdw_libdw_VERSION VERSION_EQUAL 0.192)
  set(shared_elfutils PkgConfig::libdw)
else()
  list(PREPEND static_names dw elf)
endif()
foreach(name IN LISTS static_names)
  find_library(static_${name} NAMES lib${name}.a ${name})
  if(static_${name})
    list(APPEND static_libraries ${static_${name}})
  endif()
endforeach()

get_property(layer_rules GLOBAL PROPERTY inquest_layer_rules)
list(TRANSFORM layer_rules REPLACE ",.*" "" OUTPUT_VARIABLE layers)
list(TRANSFORM layers PREPEND inquest_)
list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE layer_files)

# The files are named, because the layers' targets would bring in the shared libraries.
add_executable(portable_program EXCLUDE_FROM_ALL src/main.cpp)
add_dependencies(portable_program ${layers})
target_include_directories(portable_program PRIVATE src)
target_link_libraries(portable_program PRIVATE -Wl,--start-group ${layer_files} ${static_libraries} -Wl,--end-group
  ${shared_elfutils} llvm_parts fmt::fmt Zydis::Zydis PkgConfig::simdjson PkgConfig::isal inquest_warnings)
target_link_options(portable_program PRIVATE -s LINKER:-z,pack-relative-relocs)

add_executable(portable_launcher EXCLUDE_FROM_ALL packaging/portable/launcher.cpp)
target_link_libraries(portable_launcher PRIVATE inquest_warnings)
target_link_options(portable_launcher PRIVATE -s -static)

set(portable_archive inquest-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.zst)
file(GLOB_RECURSE bundled_files README.md docs/* packaging/*.py packaging/*.yaml packaging/*.conf packaging/systemd/*)
add_custom_command(OUTPUT ${portable_archive} inquest-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}.oci.tar
  COMMAND /usr/bin/python3 ${PROJECT_SOURCE_DIR}/packaging/portable/make_archive.py --version ${PROJECT_VERSION}
          --cpu ${CMAKE_SYSTEM_PROCESSOR} --root ${CMAKE_SYSROOT}/ --static ${static_libraries}
  DEPENDS portable_program portable_launcher ${bundled_files}
  COMMENT "Writing the portable archive and the OCI image"
  VERBATIM)
add_custom_target(portable DEPENDS ${portable_archive})

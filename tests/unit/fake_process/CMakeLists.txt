# Assembles program.s for each CPU, and lists its labels beside it.
set(tools ${LLVM_TOOLS_BINARY_DIR})
foreach(cpu x86_64 i386 aarch64)
  add_custom_command(OUTPUT ${cpu} ${cpu}.symbols
    COMMAND ${tools}/llvm-mc -triple=${cpu}-linux-gnu -filetype=obj -I ${CMAKE_CURRENT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${cpu}.s -o ${cpu}.o
    COMMAND ${tools}/ld.lld --image-base=0x400000 --no-rosegment --eh-frame-hdr --entry=0 ${cpu}.o -o ${cpu}
    COMMAND ${tools}/llvm-nm ${cpu} > ${cpu}.symbols
    DEPENDS ${cpu}.s program.s
    VERBATIM)
  list(APPEND programs ${cpu}.symbols)
endforeach()

add_custom_target(fake_programs DEPENDS ${programs})

add_library(fake_process STATIC fake_process.cpp)
add_dependencies(fake_process fake_programs)
target_compile_definitions(fake_process PRIVATE FAKE_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(fake_process PUBLIC inquest_dump PRIVATE inquest_warnings)
inquest_use_precompiled_header(fake_process)

# RULES is "layer,used,used:layer,used...".
cmake_minimum_required(VERSION 3.25)
string(REPLACE ":" ";" rules "${RULES}")

# Everything in arch/ but the interface belongs to one CPU. Besides locate's search, only the readers of two Windows
# unwind formats may use it, because each of those formats is defined for a single CPU.
file(GLOB cpus RELATIVE ${SOURCE}/arch ${SOURCE}/arch/*.h)
list(FILTER cpus EXCLUDE REGEX "^(architecture|emulator|function_exit|instruction|process_view|signal_frame|system_call)\\.h$")
list(JOIN cpus "|" cpus)
set(cpu_headers "\"arch/(decoders/|${cpus})")
set(cpu_specific_files "/src/(arch/|locate/cpu/|binary/pe/x64_unwind|binary/breakpad/postfix)")

foreach(rule IN LISTS rules)
  string(REPLACE "," ";" allowed "${rule}")
  list(GET allowed 0 layer)
  file(GLOB_RECURSE files ${SOURCE}/${layer}/*.h ${SOURCE}/${layer}/*.cpp)
  foreach(path IN LISTS files)
    file(STRINGS ${path} includes REGEX "^#include \"")
    foreach(line IN LISTS includes)
      string(REGEX REPLACE "^#include \"([^/\"]*).*" "\\1" used "${line}")
      if(NOT used IN_LIST allowed)
        message(SEND_ERROR "${path}: layer '${layer}' may not use '${used}'")
      endif()
      if(line MATCHES "${cpu_headers}" AND NOT path MATCHES "${cpu_specific_files}")
        message(SEND_ERROR "${path}: ask the Architecture interface, rather than including one CPU's header")
      endif()
    endforeach()
  endforeach()
endforeach()

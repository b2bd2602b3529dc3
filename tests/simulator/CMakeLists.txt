add_executable(simulate main.cpp scenarios.cpp scoring.cpp world.cpp world_output.cpp
  shapes/builds.cpp shapes/clients.cpp shapes/machines.cpp shapes/shape.cpp shapes/shapes.cpp)
target_link_libraries(simulate PRIVATE inquest_app inquest_study inquest_store inquest_codec inquest_warnings)
inquest_use_precompiled_header(simulate)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(simulate main.cpp scenarios.cpp scoring.cpp world.cpp world_output.cpp)
target_link_libraries(simulate PRIVATE inquest_study inquest_store inquest_render inquest_warnings)
inquest_use_precompiled_header(simulate)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

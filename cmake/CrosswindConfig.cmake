# find_package(Crosswind) gives Crosswind::engine, a target for each layer below it, and
# crosswind_add_plugin().

include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(nlohmann_json)
include(${CMAKE_CURRENT_LIST_DIR}/CrosswindTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CrosswindPlugin.cmake)

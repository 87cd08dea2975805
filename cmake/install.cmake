# What a C++ project needs: the layers, their headers and find_package(Crosswind). An install is a
# prefix that has them, and so are the build folder and the wheel's package.

include(CMakePackageConfigHelpers)

get_property(layers GLOBAL PROPERTY CROSSWIND_LAYERS)
if(SKBUILD)
  # The layers find each other and pyarrow from where they lie.
  set(root crosswind/)
  set_target_properties(${layers} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../../pyarrow")
  install(TARGETS ${layers} EXPORT Crosswind
    LIBRARY DESTINATION crosswind/lib INCLUDES DESTINATION crosswind/include/crosswind)
else()
  # All lies in folders of its own, so that our Arrow cannot shadow another in the same prefix.
  set(root "")
  set_target_properties(${layers} PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${layers} EXPORT Crosswind RUNTIME_DEPENDENCY_SET needed
    LIBRARY DESTINATION lib/crosswind INCLUDES DESTINATION include/crosswind)
  # What they need from the pyarrow wheel comes along, so the install outlives that environment.
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/crosswind
    PRE_INCLUDE_REGEXES "^lib(arrow|parquet)" PRE_EXCLUDE_REGEXES ".")
endif()
list(TRANSFORM layers REPLACE "^crosswind_" "" OUTPUT_VARIABLE folders)
install(DIRECTORY ${folders} ${PROJECT_BINARY_DIR}/generated/ DESTINATION ${root}include/crosswind
  FILES_MATCHING PATTERN "*.h")

set(package lib/cmake/Crosswind)
set(built ${PROJECT_BINARY_DIR}/${package})
write_basic_package_version_file(${built}/CrosswindConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/CrosswindConfig.cmake ${built} COPYONLY)
configure_file(cmake/CrosswindPlugin.cmake ${built} COPYONLY)
export(EXPORT Crosswind NAMESPACE Crosswind:: FILE ${built}/CrosswindTargets.cmake)
install(EXPORT Crosswind NAMESPACE Crosswind:: FILE CrosswindTargets.cmake
  DESTINATION ${root}${package})
install(FILES ${built}/CrosswindConfig.cmake ${built}/CrosswindConfigVersion.cmake
  ${built}/CrosswindPlugin.cmake DESTINATION ${root}${package})

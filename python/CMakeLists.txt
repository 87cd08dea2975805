# The native module _crosswind, which the package in crosswind/ wraps.

execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_crosswind NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_crosswind PRIVATE crosswind_engine)
# Where find_package(Crosswind) finds this build, from the module's folder.
target_compile_definitions(_crosswind PRIVATE "CROSSWIND_PREFIX=\"$<IF:$<BOOL:${SKBUILD}>,crosswind,..>\"")
# For the declaration of the Arrow C stream interface alone.
target_include_directories(_crosswind SYSTEM PRIVATE ${ARROW_HEADERS})

set(build_info ${CMAKE_CURRENT_BINARY_DIR}/_crosswind.json)
add_custom_target(build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
    -DVERSION=${PROJECT_VERSION} "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
    -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake
  COMMENT "Recording the commit" VERBATIM)
add_dependencies(_crosswind build_info)

if(SKBUILD)
  set_target_properties(_crosswind PROPERTIES INSTALL_RPATH "$ORIGIN/crosswind/lib")
  install(TARGETS _crosswind LIBRARY DESTINATION .)
  install(FILES ${build_info} DESTINATION .)
endif()

# crosswind_add_plugin(NAME SOURCE...) makes libNAME.so, for LOAD.
function(crosswind_add_plugin name)
  if(NOT TARGET Boost::headers)  # The strategies' headers need it, and the public API does not.
    find_package(Boost 1.81 REQUIRED)
  endif()
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Crosswind::engine Boost::headers)
  # Inline functions of the engine are compiled into it, and must mean there what they do here.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-strict-aliasing)
  # The warning is of libstdc++ 12 about itself, in std::stable_sort.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2> -Wno-deprecated-declarations)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()

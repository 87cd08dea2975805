# Makes libNAME.so of each NAME.cpp. In a copy of this folder:
#
#   cmake -B build -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_PREFIX_PATH="$(crosswind prefix)"
#   cmake --build build

cmake_minimum_required(VERSION 3.25)
project(Plugins CXX)
if(PROJECT_IS_TOP_LEVEL)  # Crosswind's own build has this folder too.
  find_package(Crosswind REQUIRED)
endif()

crosswind_add_plugin(best_filter best_filter.cpp)

# And so for each of the others.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /best_filter.cpp$)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  crosswind_add_plugin(${name} ${source})
endforeach()

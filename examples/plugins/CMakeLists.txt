# Makes libNAME.so of each NAME.cpp. In a copy of this folder:
#
#   cmake -B build -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_PREFIX_PATH="$(crosswind prefix)"
#   cmake --build build

cmake_minimum_required(VERSION 3.25)
project(CrosswindPlugins CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Crosswind REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  crosswind_add_plugin(${name} ${source})
endforeach()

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
crosswind_add_plugin(edit_distance edit_distance.cpp)
crosswind_add_plugin(lists_to_ranges lists_to_ranges.cpp)
crosswind_add_plugin(magic_numbers magic_numbers.cpp)
crosswind_add_plugin(modulo_pruning modulo_pruning.cpp)
crosswind_add_plugin(most_selective most_selective.cpp)
crosswind_add_plugin(pair_cut pair_cut.cpp)
crosswind_add_plugin(ranges_filter ranges_filter.cpp)
crosswind_add_plugin(rows_touched rows_touched.cpp)
crosswind_add_plugin(tenfold tenfold.cpp)

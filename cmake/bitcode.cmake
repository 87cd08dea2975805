# Compiles every *_primitives.cpp a second time, to the bitcode that the JIT inlines, and embeds it.

find_program(LLVM_LINK llvm-link HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED NO_DEFAULT_PATH)
find_program(LLVM_OPT opt HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED NO_DEFAULT_PATH)

file(GLOB_RECURSE primitive_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/functions/*_primitives.cpp ${PROJECT_SOURCE_DIR}/exec/*_primitives.cpp)
add_library(primitive_bitcode OBJECT ${primitive_sources})
target_include_directories(primitive_bitcode PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(primitive_bitcode PRIVATE CROSSWIND_BITCODE)
target_compile_options(primitive_bitcode PRIVATE
  -emit-llvm -O2 -g0 -fno-sanitize=all -fno-vectorize -fno-slp-vectorize -fno-unroll-loops)
set_target_properties(primitive_bitcode PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Only the bodies, which are marked as used, and what they need survive.
set(bitcode ${PROJECT_BINARY_DIR}/primitives.bc)
add_custom_command(OUTPUT ${bitcode}
  COMMAND ${LLVM_LINK} $<TARGET_OBJECTS:primitive_bitcode> -o ${bitcode}.all
  COMMAND ${LLVM_OPT} -passes=internalize,globaldce -internalize-public-api-list=*one_row*
    ${bitcode}.all -o ${bitcode}
  DEPENDS primitive_bitcode $<TARGET_OBJECTS:primitive_bitcode>
  COMMAND_EXPAND_LISTS VERBATIM)

# ccache cannot see into .incbin, so the embedding is an assembler file of its own.
set(embedding ${PROJECT_BINARY_DIR}/primitives.o)
add_custom_command(OUTPUT ${embedding}
  COMMAND ${CMAKE_C_COMPILER} -c -I${PROJECT_BINARY_DIR}
    ${PROJECT_SOURCE_DIR}/exec/jit/primitive_bitcode.s -o ${embedding}
  DEPENDS ${bitcode} ${PROJECT_SOURCE_DIR}/exec/jit/primitive_bitcode.s
  VERBATIM)
target_sources(crosswind_exec PRIVATE ${embedding})

# crosswind_layer(FOLDER <link arguments>) makes the shared library crosswind_FOLDER from every
# source in the folder. It must link with no symbol missing, which enforces the layering.
function(crosswind_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  add_library(crosswind_${folder} SHARED ${sources})
  target_include_directories(crosswind_${folder} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(crosswind_${folder} INTERFACE cxx_std_20)
  add_library(Crosswind::${folder} ALIAS crosswind_${folder})
  set_target_properties(crosswind_${folder} PROPERTIES EXPORT_NAME ${folder})
  target_link_libraries(crosswind_${folder} ${ARGN})
  target_link_options(crosswind_${folder} PRIVATE LINKER:-Bsymbolic-functions)
  if(NOT CROSSWIND_SANITIZE)  # The sanitizers' own symbols come from the program.
    target_link_options(crosswind_${folder} PRIVATE LINKER:-z,defs)
  endif()
  set_property(GLOBAL APPEND PROPERTY CROSSWIND_LAYERS crosswind_${folder})
endfunction()

# Gives that layer the function source_digest() and engine/header_digest.h, of all layers so far.
function(crosswind_source_digest folder)
  get_property(folders GLOBAL PROPERTY CROSSWIND_LAYERS)
  list(TRANSFORM folders REPLACE "^crosswind_" "")
  set(output ${PROJECT_BINARY_DIR}/source_digest.cpp)
  set(header ${PROJECT_BINARY_DIR}/generated/${folder}/header_digest.h)
  add_custom_target(source_digest
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} "-DFOLDERS=${folders}" -DOUTPUT=${output}
      -DHEADER=${header} -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake
    BYPRODUCTS ${output} ${header} COMMENT "Taking a digest of the sources" VERBATIM)
  target_sources(crosswind_${folder} PRIVATE ${output} ${header})
  target_include_directories(crosswind_${folder} PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
endfunction()

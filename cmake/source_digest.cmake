# A script that writes digests of the FOLDERS of SOURCE. That of all sources goes to OUTPUT: workers
# refuse a coordinator with another, since plans travel as the structs that those sources declare.
# That of the headers goes to HEADER, with the VERSION: a plug-in that has another is refused.

function(digest_of result)
  foreach(folder ${FOLDERS})
    list(TRANSFORM ARGN PREPEND ${SOURCE}/${folder}/ OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files ${patterns})
    foreach(file ${files})
      file(SHA256 ${file} of_file)
      string(SHA256 digest "${digest}${of_file}")
    endforeach()
  endforeach()
  string(SUBSTRING ${digest} 0 16 digest)
  set(${result} ${digest} PARENT_SCOPE)
endfunction()

digest_of(of_sources *.h *.cpp)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
namespace crosswind {
const char* source_digest() { return "@of_sources@"; }
}
]] @ONLY)

digest_of(of_headers *.h)
file(CONFIGURE OUTPUT ${HEADER} CONTENT [[
#pragma once
#define CROSSWIND_VERSION "@VERSION@"
#define CROSSWIND_HEADER_DIGEST "@of_headers@"
]] @ONLY)

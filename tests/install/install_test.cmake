# Installs BUILD, moves the install, and builds and runs examples/embed and one plug-in against it
# with COMPILER.

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output ${output} PARENT_SCOPE)
endfunction()

set(work ${BUILD}/install-test)
file(REMOVE_RECURSE ${work})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/first)
file(RENAME ${work}/first ${work}/prefix)
file(COPY ${SOURCE}/examples/embed DESTINATION ${work})
run(${CMAKE_COMMAND} -S ${work}/embed -B ${work}/build -G Ninja
  -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --build ${work}/build)

run(${work}/build/embed)
if(NOT output MATCHES "^push: 3.75\npull: 3.75\njit: 3.75\n.*did you mean \"price\"")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()

run(${work}/build/workers)
if(NOT output STREQUAL "5050\n")
  message(FATAL_ERROR "The example with workers printed:\n${output}")
endif()

file(COPY ${SOURCE}/examples/plugins/ DESTINATION ${work}/plugin)
run(${CMAKE_COMMAND} -S ${work}/plugin -B ${work}/plugin/build -G Ninja -DCMAKE_BUILD_TYPE=Debug
  -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --build ${work}/plugin/build --target best_filter)
file(WRITE ${work}/plugin.slt "statement ok
load '${work}/plugin/build/libbest_filter.so'; set sip = 'best_filter';
create table t (a integer); insert into t values (1), (2), (3)

query I
select count(*) from t x, t y where x.a = y.a and y.a + 1 = 2
----
1
")
run(${BUILD}/tests/sqllogictest ${work}/plugin.slt)

run(ldd ${work}/build/embed)
string(REPLACE "=> ${work}/prefix/" "installed " output "${output}")
if(output MATCHES "lib(crosswind|arrow|parquet)[^ ]* => [^\n]*")
  message(FATAL_ERROR "A library comes from outside the install: ${CMAKE_MATCH_0}")
endif()
file(REMOVE_RECURSE ${work})

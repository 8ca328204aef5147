# blst comes from the crate its makers publish. It is built while configuring because it takes
# seconds and every target needs its header.
find_program(CARGO cargo REQUIRED)
set(blst_dir ${CMAKE_BINARY_DIR}/blst)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env BLST_INCLUDE_DIR=${blst_dir}/include
          ${CARGO} build --quiet --release --locked --target-dir ${blst_dir}
  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/blst
  COMMAND_ERROR_IS_FATAL ANY)

add_library(blst STATIC IMPORTED)
set_target_properties(blst PROPERTIES
  IMPORTED_LOCATION ${blst_dir}/release/libgrotto_blst.a
  INTERFACE_INCLUDE_DIRECTORIES ${blst_dir}/include)

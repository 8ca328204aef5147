pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++ protobuf)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# Adds the messages and services of .proto files, given relative to the current folder, to a target.
function(grotto_add_protos target)
  set(root ${CMAKE_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${root})
  target_include_directories(${target} SYSTEM PUBLIC ${root})
  foreach(proto ${ARGN})
    string(REGEX REPLACE "\\.proto$" "" stem ${root}/${proto})
    set(outputs ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND ${PROTOC} --cpp_out=${root} --grpc_out=${root}
              --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${proto})
    target_sources(${target} PRIVATE ${outputs})
    set_source_files_properties(${outputs} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endfunction()

# What the packages hold. scripts/package.sh makes them.

# The tarball keeps its libraries there. Unlike a RUNPATH, an RPATH also finds what they need.
set_property(TARGET grotto APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/grotto")
set_property(TARGET grotto PROPERTY BUILD_WITH_INSTALL_RPATH ON)
target_link_options(grotto PRIVATE LINKER:--disable-new-dtags)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS grotto DESTINATION bin)

# Off the PATH, so that they cannot hide a real cuzk.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/grotto)
foreach(name cuzk cuzk-daemon cuzk-bench)
  file(CREATE_LINK ../../bin/grotto ${CMAKE_BINARY_DIR}/libexec/grotto/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/libexec DESTINATION .)

set(manual share/doc/grotto)
install(FILES README.md LICENSE-APACHE LICENSE-MIT DESTINATION ${manual})
install(DIRECTORY docs deploy DESTINATION ${manual} PATTERN debian EXCLUDE)

install(FILES deploy/grotto.service DESTINATION lib/systemd/system COMPONENT deb EXCLUDE_FROM_ALL)
install(FILES deploy/grotto.toml DESTINATION /etc/grotto COMPONENT deb EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${CMAKE_BINARY_DIR} grotto program /
  ${CMAKE_BINARY_DIR} grotto deb /)
set(CPACK_PACKAGE_CONTACT "The Grotto project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Groth16 prover for Filecoin")
set(CPACK_PACKAGE_DESCRIPTION "Makes PoRep, SnapDeals and PoSt proofs on NVIDIA GPUs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/*)
include(CPack)

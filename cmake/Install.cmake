# What `cmake --install` copies. scripts/package.sh adds the libraries, and makes the packages.
install(TARGETS grotto DESTINATION bin)

# Off the PATH, so that they cannot hide a real cuzk.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/grotto)
foreach(name cuzk cuzk-daemon cuzk-bench)
  file(CREATE_LINK ../../bin/grotto ${CMAKE_BINARY_DIR}/libexec/grotto/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/libexec DESTINATION .)

# The keys' usual folder is in /var/tmp, which systemd would otherwise clear.
install(FILES deploy/grotto.tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME grotto.conf)

set(manual share/doc/grotto)
install(FILES README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT DESTINATION ${manual})
install(DIRECTORY docs deploy DESTINATION ${manual} PATTERN debian EXCLUDE)

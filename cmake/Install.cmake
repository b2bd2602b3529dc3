include(GNUInstallDirs)

set(manual ${PROJECT_BINARY_DIR}/manual)
add_executable(write_manual src/write_manual.cpp)
target_link_libraries(write_manual PRIVATE inquest_manual inquest_warnings)
add_custom_command(OUTPUT ${manual}/inquest.fish
  COMMAND write_manual ${manual} ${PROJECT_VERSION}
  COMMAND find ${manual}/man1 -name *.1 -exec gzip -9n {} +
  DEPENDS write_manual
  COMMENT "Writing the man pages and shell completions"
  VERBATIM)
add_custom_target(manual_pages ALL DEPENDS ${manual}/inquest.fish)

install(TARGETS inquest)
install(DIRECTORY ${manual}/man1 TYPE MAN)
install(FILES ${manual}/inquest DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual}/_inquest DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${manual}/inquest.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md packaging/copyright TYPE DOC)
install(FILES packaging/collect.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/inquest)
install(DIRECTORY packaging/systemd/ DESTINATION lib/systemd/system FILES_MATCHING PATTERN *.service)
install(FILES packaging/systemd/inquest.sysusers DESTINATION lib/sysusers.d RENAME inquest.conf)
install(FILES packaging/systemd/inquest.tmpfiles DESTINATION lib/tmpfiles.d RENAME inquest.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The inquest project")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "explains crashes and hangs across many dumps")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It splits core dumps and minidumps by mechanism and finds what each cluster is\ncorrelated with, folds backtraces from many hosts, and locates pasted\ninstructions.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded only for --debuginfod, so dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdebuginfod1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${PROJECT_SOURCE_DIR}/packaging/debian/postinst ${PROJECT_SOURCE_DIR}/packaging/debian/postrm)
include(CPack)

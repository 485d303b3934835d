# `cmake --install` and `cpack` give executables that need nothing from the checkout.
install(DIRECTORY solutions/reference DESTINATION share/cuda-labs)
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "cuda-labs-${PROJECT_VERSION}-${labs_backend}")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_backend(_cpu BACKEND "${CMAKE_CURRENT_SOURCE_DIR}" SOURCES ${sources})

set(widths 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND widths 32 64)
endif()
file(GLOB vector_sources CONFIGURE_DEPENDS vector/*.cc)
foreach(bytes IN LISTS widths)
  add_library(vector${bytes} OBJECT ${vector_sources})
  target_include_directories(vector${bytes} PRIVATE "${LIB}" .)
  target_compile_definitions(vector${bytes} PRIVATE JG_VECTOR_BYTES=${bytes})
  target_compile_options(vector${bytes} PRIVATE -Wno-psabi)
  set_target_properties(vector${bytes} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                  CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(_cpu PRIVATE vector${bytes})
endforeach()

install(TARGETS _cpu LIBRARY DESTINATION jaxgraph)

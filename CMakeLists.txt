cmake_minimum_required(VERSION 3.25.2)
project(jaxgraph LANGUAGES CXX)

set(JAXGRAPH_CUDA AUTO CACHE STRING "ON, OFF, or AUTO: on where nvcc and a GPU are both present")
option(JAXGRAPH_SIMULATOR "Also build the tests' GPU simulator" OFF)
set(JAXGRAPH_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)

function(ask_python variable code)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "${code}" OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_python(nanobind_ROOT "import nanobind; print(nanobind.cmake_dir())")
ask_python(JAXLIB_DIR "import jaxlib; print(jaxlib.__path__[0])")
ask_python(JAXLIB_VERSION "import jaxlib.version; print(jaxlib.version.__version__)")
find_package(nanobind CONFIG REQUIRED)

set(LIB "${PROJECT_SOURCE_DIR}/lib")
file(GLOB OP_SOURCES CONFIGURE_DEPENDS "${LIB}/ops/*.cc")
file(GLOB GPU_SOURCES CONFIGURE_DEPENDS "${LIB}/gpu/*.cc")

# Without contraction, a distance has the same bits at every vector width and on every device.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-Wall;-Wextra>")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # jaxlib itself needs more than this.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-msse4.2;-mpopcnt>")
endif()
if(JAXGRAPH_SANITIZE)
  add_compile_options(-fsanitize=${JAXGRAPH_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${JAXGRAPH_SANITIZE})
endif()

# One extension module: every op, compiled against the executor that BACKEND holds.
function(add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "BACKEND;SOURCES")
  nanobind_add_module(${name} STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
                      ${OP_SOURCES} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE "${LIB}" ${ARG_BACKEND})
  target_include_directories(${name} SYSTEM PRIVATE "${JAXLIB_DIR}/include")
  target_compile_definitions(${name} PRIVATE JG_MODULE=${name} JG_JAXLIB="${JAXLIB_VERSION}")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

add_subdirectory(lib/cpu)

if(JAXGRAPH_CUDA STREQUAL "AUTO")
  execute_process(COMMAND nvidia-smi --list-gpus OUTPUT_VARIABLE gpus ERROR_QUIET)
  string(REGEX MATCH "GPU 0" try_cuda "${gpus}")
else()
  set(try_cuda ${JAXGRAPH_CUDA})
endif()
if(try_cuda)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    add_subdirectory(lib/gpu)
  elseif(NOT JAXGRAPH_CUDA STREQUAL "AUTO")
    unset(CMAKE_CUDA_COMPILER CACHE)
    message(FATAL_ERROR "JAXGRAPH_CUDA is on, but no working nvcc was found. Install the CUDA "
                        "toolkit and put nvcc on PATH or in CUDACXX, or set JAXGRAPH_CUDA=OFF.")
  endif()
endif()

if(JAXGRAPH_SIMULATOR)
  add_subdirectory(tests/gpu_sim)
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # The PTX lets the driver compile for GPUs newer than these.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)

add_backend(_cuda BACKEND "${LIB}/gpu" "${LIB}/gpu/cuda"
            SOURCES ${GPU_SOURCES} cuda/radix_sort.cu cuda/module.cc)
set_source_files_properties(${OP_SOURCES} ${GPU_SOURCES} cuda/module.cc PROPERTIES LANGUAGE CUDA)
set_target_properties(_cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
target_compile_options(_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>")

install(TARGETS _cuda LIBRARY DESTINATION jaxgraph)

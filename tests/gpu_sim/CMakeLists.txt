add_backend(_gpu_sim BACKEND "${LIB}/gpu" "${CMAKE_CURRENT_SOURCE_DIR}"
            SOURCES ${GPU_SOURCES} fibers.cc memory.cc module.cc)
# ASan cannot follow the fibers' stacks. Heap checks, which cover every buffer, stay on.
target_compile_options(_gpu_sim PRIVATE -O1 -Wno-unknown-pragmas
                       "$<$<CXX_COMPILER_ID:GNU>:--param=asan-stack=0>")
set_source_files_properties(fibers.cc PROPERTIES COMPILE_OPTIONS -O2)

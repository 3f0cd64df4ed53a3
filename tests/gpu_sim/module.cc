// A handler for XLA's CPU platform that runs the GPU's kernels, on copies of the buffers.

#include "cpu/denormals.h"
#include "gpu/executor.h"
#include "ops/binding.h"

namespace jg {
namespace {

ffi::Error run(ffi::RemainingArgs args, ffi::RemainingRets results, ffi::Dictionary attributes) {
  return handle(args, results, attributes, [](Call& call) {
    const KeepDenormals mode;
    gpu::DeviceMemory memory;
    const std::vector<Buffer> host_outputs = call.outputs();
    for (Buffer& output : call.outputs()) output.data = memory.arena.allocate<char>(output.bytes());
    for (Buffer& input : call.inputs()) {
      void* copy = memory.arena.allocate<char>(input.bytes());
      if (input.bytes()) gpu::copy_to_host(&memory, copy, input.data, input.bytes());
      input.data = copy;
    }
    Executor ex(&memory, memory.arena);
    call.run(ex);
    for (size_t i = 0; i < host_outputs.size(); ++i) {
      const Buffer& output = call.outputs()[i];
      if (output.bytes())
        gpu::copy_to_host(&memory, host_outputs[i].data, output.data, output.bytes());
    }
  });
}

XLA_FFI_DEFINE_HANDLER(handler, run, ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());

}  // namespace
}  // namespace jg

JG_DEFINE_MODULE(JG_MODULE, python) { jg::export_kernels(python, jg::handler); }

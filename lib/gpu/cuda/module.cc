// The GPU's FFI handler and its Python module.

#include "gpu/executor.h"
#include "ops/binding.h"

namespace jg {
namespace {

// XLA frees scratch when the handler returns, and reuses it only behind this stream's work.
// Blocks grow, so that a call takes few of them.
Arena::Block allocate(ffi::ScratchAllocator& allocator, size_t bytes, size_t earlier_blocks) {
  bytes = std::max(bytes, size_t{4} << 20 << std::min<size_t>(earlier_blocks, 3));
  size_t space = bytes + Arena::kAlignment;
  void* data = allocator.Allocate(space).value_or(nullptr);
  if (!data) throw std::bad_alloc();
  return {static_cast<char*>(std::align(Arena::kAlignment, bytes, data, space)), bytes};
}

ffi::Error run(gpu::Stream stream, ffi::ScratchAllocator allocator, ffi::RemainingArgs args,
               ffi::RemainingRets results, ffi::Dictionary attributes) {
  return handle(args, results, attributes, [&](Call& call) {
    size_t blocks = 0;
    Arena arena([&](size_t bytes) { return allocate(allocator, bytes, blocks++); });
    Executor ex(stream, arena);
    call.run(ex);
  });
}

XLA_FFI_DEFINE_HANDLER(handler, run,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::PlatformStream<gpu::Stream>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attrs());

}  // namespace
}  // namespace jg

JG_DEFINE_MODULE(JG_MODULE, python) { jg::export_kernels(python, jg::handler); }

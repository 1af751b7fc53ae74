#include "ainode/worker/backends/cuda/nvidia/accelerator.h"

#include <ATen/Context.h>
#include <ATen/ops/_addmm_activation.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/linear.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <optional>

#include "ainode/worker/backends/cuda/nvidia/compiled_kernels.h"
#include "ainode/worker/backends/portable/stream_download.h"

namespace ainode {
namespace {

using c10::cuda::CUDAStream;

// libtorch has only one switch for the whole process, which is off outside such a scope.
class Tf32Scope {
 public:
  explicit Tf32Scope(bool allows) { at::globalContext().setAllowTF32CuBLAS(allows); }
  Tf32Scope(const Tf32Scope&) = delete;
  Tf32Scope& operator=(const Tf32Scope&) = delete;
  ~Tf32Scope() { at::globalContext().setAllowTF32CuBLAS(false); }
};

// What is queued on `later` from now on runs after all that is on `earlier` now.
void order_streams(const CUDAStream& earlier, const CUDAStream& later) {
  c10::Event event(c10::DeviceType::CUDA);
  event.record(earlier.unwrap());
  event.block(later.unwrap());
}

class NvidiaAccelerator final : public Accelerator {
 public:
  explicit NvidiaAccelerator(int architecture) : architecture_(architecture) {
    // The environment can change the first default. The second keeps partial sums in float32.
    at::globalContext().setAllowTF32CuBLAS(false);
    at::globalContext().setAllowBF16ReductionCuBLAS(false);
  }

  std::string device() const override { return "cuda:0"; }

  void launch(Kernel kernel, const kernels::Arguments& arguments) const override {
    // At the first launch, so that a worker whose kernels are off or do not compile still starts.
    if (!kernels_) kernels_.emplace(architecture_);
    kernels_->launch(kernel, arguments, c10::cuda::getCurrentCUDAStream().stream());
  }

  at::Tensor multiply(const Product& product, const at::Tensor& bias,
                      bool with_relu) const override {
    const Tf32Scope tf32(product.allows_tf32);
    return with_relu ? at::_addmm_activation(bias, product.x, product.weight.t())
                     : at::linear(product.x, product.weight, bias);
  }

  void multiply_add(const Product& product, const at::Tensor& sum) const override {
    const Tf32Scope tf32(product.allows_tf32);
    if (product.x.scalar_type() == at::kFloat) {
      sum.addmm_(product.x, product.weight.t());
      return;
    }
    // One object on both sides tells libtorch that it need not copy the sum first.
    at::Tensor in_and_out = sum;
    at::addmm_out(in_and_out, in_and_out, product.x, product.weight.t(), at::kFloat);
  }

  at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                    const PackedSegments& query_segments, const PackedSegments& key_segments,
                    bool is_causal) const override {
    constexpr int64_t kCausalFromTheLastKey = 2;
    return std::get<0>(at::_efficient_attention_forward(
                           queries.unsqueeze(0), keys.unsqueeze(0), values.unsqueeze(0),
                           /*bias=*/std::nullopt, query_segments.starts, key_segments.starts,
                           query_segments.longest, key_segments.longest, /*dropout_p=*/0,
                           is_causal ? kCausalFromTheLastKey : 0, /*compute_log_sumexp=*/false,
                           /*scale=*/1.0))
        .squeeze(0);
  }

  // The allocator reuses a tensor's memory in the order of the stream that made it. record_stream
  // makes it wait for the other stream as well, here and below.
  at::Tensor upload(const at::Tensor& host_tensor) const override {
    const CUDAStream compute = c10::cuda::getCurrentCUDAStream();
    const c10::cuda::CUDAStreamGuard on_uploads(uploads_);
    at::Tensor uploaded = host_tensor.pin_memory().to(uploads_.device(), /*non_blocking=*/true);
    order_streams(uploads_, compute);
    uploaded.record_stream(compute.unwrap());
    return uploaded;
  }

  std::unique_ptr<Download> download(const at::Tensor& contiguous) const override {
    order_streams(c10::cuda::getCurrentCUDAStream(), downloads_);
    contiguous.record_stream(downloads_.unwrap());
    const c10::cuda::CUDAStreamGuard on_downloads(downloads_);
    return std::make_unique<StreamDownload>(contiguous);
  }

 private:
  int architecture_;
  mutable std::optional<CompiledKernels> kernels_;
  CUDAStream uploads_ = c10::cuda::getStreamFromPool();
  CUDAStream downloads_ = c10::cuda::getStreamFromPool();
};

}  // namespace

std::shared_ptr<const Accelerator> make_nvidia_accelerator(int architecture) {
  return std::make_shared<NvidiaAccelerator>(architecture);
}

}  // namespace ainode

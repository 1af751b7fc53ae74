#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <bit>
#include <limits>
#include <map>

#include "ainode/common/base/units.h"
#include "ainode/worker/backends/head_rotations.h"
#include "ainode/worker/backends/host_download.h"
#include "ainode/worker/backends/portable/rotate.h"
#include "ainode/worker/backends/portable/stream_download.h"
#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

using Segment = AttentionLayout::Segment;

constexpr float kHidden = -std::numeric_limits<float>::infinity();

class PortableLinear final : public Linear {
 public:
  PortableLinear(at::Tensor weight, at::Tensor bias)
      : weight_(std::move(weight)), bias_(std::move(bias)) {}

  at::Tensor apply(const at::Tensor& x, Activation activation) const override {
    at::Tensor y = at::linear(x, weight_, bias_);
    if (activation == Activation::kSilu) return at::silu_(y);
    return activation == Activation::kRelu ? y.relu_() : y;
  }

  void add_to(const at::Tensor& x, const at::Tensor& sum) const override {
    sum.addmm_(x, weight_.t());
    if (bias_.defined()) sum.add_(bias_);
  }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

// Four classes to each doubling, so that padding adds less than a quarter.
uint32_t length_class(uint32_t length) {
  const uint32_t unit = std::max(std::bit_floor(length) / 4, 1U);
  return length / unit * unit;
}

// Segments of like length are padded into one batch, so kernel launches do not grow with the
// number of series.
class BucketedAttention final : public Attention {
 public:
  BucketedAttention(const Backend& backend, const AttentionLayout& layout,
                    const AttentionOptions& options)
      : backend_(backend), options_(options) {
    const at::Tensor query_positions = upload(backend_, layout.query_positions);
    const at::Tensor key_positions = upload(backend_, layout.key_positions);
    if (options.rotary_base > 0) {
      const at::Tensor table =
          upload(backend_, rotary_table(layout, options)).view({-1, 1, options.head_width});
      query_rotation_ = table.index_select(0, query_positions);
      key_rotation_ = table.index_select(0, key_positions);
    }

    std::map<std::pair<uint32_t, uint32_t>, std::vector<Segment>> by_length;
    for (const Segment& segment : layout.segments) {
      by_length[{length_class(segment.query_count), length_class(segment.key_count)}].push_back(
          segment);
    }
    for (const auto& [length, segments] : by_length) {
      Bucket& bucket = buckets_.emplace_back(make_bucket(layout, segments));
      if (options.position_bias == nullptr && !options.is_causal) continue;
      add_by_distance(key_positions.take(bucket.keys).unsqueeze(1) -
                          query_positions.take(bucket.queries).unsqueeze(2),
                      bucket);
    }
  }

  at::Tensor apply(const at::Tensor& queries, const at::Tensor& keys,
                   const at::Tensor& values) const override {
    const at::Tensor q = rotate(by_head(queries), query_rotation_);
    const at::Tensor k = rotate(by_head(keys), key_rotation_);
    const at::Tensor v = by_head(values);
    at::Tensor out = queries.new_empty(queries.sizes());
    for (const Bucket& bucket : buckets_) {
      const at::Tensor attended = at::scaled_dot_product_attention(
          gather(q, bucket.queries), gather(k, bucket.keys), gather(v, bucket.keys), bucket.mask,
          /*dropout_p=*/0, /*is_causal=*/false, /*scale=*/1.0);
      // Padding repeats a segment's last query, so it writes the same values again.
      out.index_copy_(0, bucket.queries.flatten(),
                      attended.transpose(1, 2).reshape({-1, queries.size(1)}));
    }
    return out;
  }

 private:
  struct Bucket {
    at::Tensor queries;  // [segments, longest]
    at::Tensor keys;
    at::Tensor mask;  // Added to the scores.
  };

  // `distance` is [segments, queries, keys].
  void add_by_distance(const at::Tensor& distance, Bucket& bucket) const {
    if (const at::Tensor* bias = options_.position_bias) {
      const int64_t reach = bias->size(1) / 2;
      bucket.mask =
          bucket.mask + bias->index_select(1, (distance.clamp(-reach, reach) + reach).flatten())
                            .unflatten(1, distance.sizes())
                            .transpose(0, 1);
    }
    if (options_.is_causal)
      bucket.mask = bucket.mask.masked_fill(distance.unsqueeze(1) > 0, kHidden);
  }

  Bucket make_bucket(const AttentionLayout& layout, const std::vector<Segment>& segments) const {
    const int32_t most_queries = std::ranges::max(segments, {}, &Segment::query_count).query_count;
    const int32_t most_keys = std::ranges::max(segments, {}, &Segment::key_count).key_count;
    std::vector<int64_t> queries;
    std::vector<int64_t> keys;
    std::vector<float> mask;
    for (const Segment& segment : segments) {
      for (int32_t i = 0; i < most_queries; ++i) {
        queries.push_back(
            layout.queries[segment.first_query + std::min(i, segment.query_count - 1)]);
      }
      for (int32_t i = 0; i < most_keys; ++i) {
        keys.push_back(layout.keys[segment.first_key + std::min(i, segment.key_count - 1)]);
        mask.push_back(i < segment.key_count ? 0 : kHidden);
      }
    }
    return {upload(backend_, queries).view({-1, most_queries}),
            upload(backend_, keys).view({-1, most_keys}),
            upload(backend_, mask).view({-1, 1, 1, most_keys})};
  }

  at::Tensor by_head(const at::Tensor& x) const {
    return x.unflatten(1, {-1, options_.head_width});
  }

  // [tokens, heads, width] to [segments, heads, longest, width]
  static at::Tensor gather(const at::Tensor& x, const at::Tensor& tokens) {
    return x.index_select(0, tokens.flatten()).unflatten(0, tokens.sizes()).transpose(1, 2);
  }

  const Backend& backend_;
  AttentionOptions options_;
  at::Tensor query_rotation_;
  at::Tensor key_rotation_;
  std::vector<Bucket> buckets_;
};

class PortableBackend final : public Backend {
 public:
  explicit PortableBackend(at::Device device) : device_(device) {}

  at::Tensor to_device(const at::Tensor& host_tensor) const override {
    // Pinned blocks are kept for reuse, which a weight's would be in vain.
    constexpr size_t kMostStagedBytes = 16 * kMiB;
    if (device_.is_cpu() || host_tensor.nbytes() > kMostStagedBytes) return host_tensor.to(device_);
    return host_tensor.pin_memory().to(device_, /*non_blocking=*/true);
  }

  std::unique_ptr<Download> to_host(const at::Tensor& contiguous) const override {
    if (device_.is_cpu()) return std::make_unique<HostDownload>(contiguous);
    return std::make_unique<StreamDownload>(contiguous);
  }

  std::unique_ptr<Linear> linear(const at::Tensor& weight, const at::Tensor& bias,
                                 Inputs /*inputs*/, Precision /*precision*/) const override {
    return std::make_unique<PortableLinear>(to_device(weight),
                                            bias.defined() ? to_device(bias) : bias);
  }

  at::Tensor rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                      Precision /*readers*/) const override {
    return at::rms_norm(x, {x.size(1)}, weight, epsilon);
  }

  at::Tensor rotate_and_norm(const at::Tensor& x, const at::Tensor& rotary,
                             const at::Tensor& weight, double epsilon) const override {
    const int64_t width = weight.size(0);
    const at::Tensor rotated = rotate(x.unflatten(1, {-1, width}), rotary.view({-1, 1, width}));
    return at::rms_norm(rotated.view({-1, width}), {width}, weight, epsilon).view(x.sizes());
  }

  void norm_and_rotate(const at::Tensor& x, const at::Tensor& weight, double epsilon,
                       const HeadRotations& rotations) const override {
    const int64_t width = weight.size(1);
    const at::Tensor heads = x.unflatten(1, {-1, width});
    const at::Tensor normed = at::rms_norm(heads.to(at::kFloat), {width}, {}, epsilon)
                                  .mul_(weight)
                                  .mul_(rotations.gains.view({-1, 1, 1}));
    const auto factors = [&](int64_t part) {
      return rotations.table.narrow(2, part * width, width).index_select(0, rotations.entries);
    };
    const at::Tensor crossed = normed.roll(width / 2, 2).mul_(factors(1));
    heads.copy_(normed.mul_(factors(0)).add_(crossed));
  }

  std::unique_ptr<Attention> attention(AttentionLayout layout,
                                       const AttentionOptions& options) const override {
    return std::make_unique<BucketedAttention>(*this, layout, options);
  }

 private:
  at::Device device_;
};

}  // namespace

std::unique_ptr<Backend> make_portable_backend(const std::string& device) {
  return std::make_unique<PortableBackend>(at::Device(device));
}

}  // namespace ainode

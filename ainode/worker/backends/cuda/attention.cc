#include "ainode/worker/backends/cuda/attention.h"

#include <algorithm>
#include <ranges>

#include "ainode/worker/backends/portable/rotate.h"
#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

using Segment = AttentionLayout::Segment;

// Whether the segment's keys ascend by position, and its queries are at the last keys' positions.
bool ends_with_its_queries(const AttentionLayout& layout, const Segment& segment) {
  const auto positions = [](const std::vector<int32_t>& tokens, int32_t first, int32_t count,
                            const std::vector<int32_t>& by_token) {
    return std::span(tokens).subspan(first, count) |
           std::views::transform([&](int32_t token) { return by_token[token]; });
  };
  const auto queries =
      positions(layout.queries, segment.first_query, segment.query_count, layout.query_positions);
  const auto keys =
      positions(layout.keys, segment.first_key, segment.key_count, layout.key_positions);
  return segment.query_count <= segment.key_count &&
         std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end() &&
         std::ranges::equal(queries,
                            std::views::drop(keys, segment.key_count - segment.query_count));
}

// The queries or the keys of a layout, on the device.
struct Side {
  Side(const Backend& backend, const std::vector<Segment>& all, int32_t Segment::* count,
       const std::vector<int32_t>& tokens, bool always_gathers) {
    std::vector<int32_t> starts = {0};
    for (const Segment& segment : all) {
      starts.push_back(starts.back() + segment.*count);
      segments.longest = std::max<int64_t>(segments.longest, segment.*count);
    }
    segments.starts = upload(backend, starts);
    if (always_gathers ||
        !std::ranges::equal(tokens, std::views::iota(0, static_cast<int32_t>(tokens.size()))))
      order = upload(backend, std::vector<int64_t>(tokens.begin(), tokens.end()));
  }

  at::Tensor in_order(const at::Tensor& x) const {
    return order.defined() ? x.index_select(0, order) : x;
  }

  PackedSegments segments;
  // The tokens, segment by segment. Undefined if they lie in that order already.
  at::Tensor order;
  // By token number. Only for a rotation.
  at::Tensor positions;
};

class PackedAttention final : public Attention {
 public:
  PackedAttention(const Accelerator& accelerator, const Backend& portable,
                  const AttentionLayout& layout, const AttentionOptions& options,
                  bool fuses_rotation)
      : accelerator_(accelerator),
        options_(options),
        fuses_rotation_(fuses_rotation),
        queries_(portable, layout.segments, &Segment::query_count, layout.queries, false),
        // One request with cached keys puts a whole batch out of order. A decoder's memory must not
        // jump when that happens, or the warm-up's estimate would miss it.
        keys_(portable, layout.segments, &Segment::key_count, layout.keys, options.is_causal) {
    if (options.rotary_base <= 0) return;
    rotary_ = upload(portable, rotary_table(layout, options)).view({-1, options.head_width});
    queries_.positions = upload(portable, layout.query_positions);
    keys_.positions = upload(portable, layout.key_positions);
  }

  at::Tensor apply(const at::Tensor& queries, const at::Tensor& keys,
                   const at::Tensor& values) const override {
    at::Tensor attended =
        accelerator_
            .attend(by_head(queries_.in_order(rotated(queries, queries_.positions))),
                    by_head(keys_.in_order(rotated(keys, keys_.positions))),
                    by_head(keys_.in_order(values)), queries_.segments, keys_.segments,
                    options_.is_causal)
            .flatten(1);
    if (!queries_.order.defined()) return attended;
    return attended.new_empty(attended.sizes()).index_copy_(0, queries_.order, attended);
  }

 private:
  at::Tensor by_head(const at::Tensor& x) const {
    return x.unflatten(1, {-1, options_.head_width});
  }

  at::Tensor rotated(const at::Tensor& x, const at::Tensor& positions) const {
    if (!rotary_.defined()) return x;
    if (!fuses_rotation_) {
      return rotate(by_head(x), rotary_.index_select(0, positions).unsqueeze(1))
          .flatten(1)
          .to(x.scalar_type());
    }
    at::Tensor turned = x.new_empty(x.sizes());
    accelerator_.launch(Kernel::kRotate,
                        {.tasks = x.size(0),
                         .in = matrix_of(x),
                         .out = matrix_of(turned),
                         .heads = static_cast<int32_t>(x.size(1) / options_.head_width),
                         .width = static_cast<int32_t>(options_.head_width),
                         .rotary = matrix_of(rotary_),
                         .positions = positions.const_data_ptr<int32_t>()});
    return turned;
  }

  const Accelerator& accelerator_;
  AttentionOptions options_;
  bool fuses_rotation_;
  Side queries_;
  Side keys_;
  at::Tensor rotary_;
};

class Float32Attention final : public Attention {
 public:
  explicit Float32Attention(std::unique_ptr<Attention> inner) : inner_(std::move(inner)) {}

  at::Tensor apply(const at::Tensor& queries, const at::Tensor& keys,
                   const at::Tensor& values) const override {
    return inner_->apply(queries.to(at::kFloat), keys.to(at::kFloat), values.to(at::kFloat));
  }

 private:
  std::unique_ptr<Attention> inner_;
};

}  // namespace

bool can_pack(const AttentionLayout& layout, const AttentionOptions& options) {
  // A bias would have to span all the batch's queries by all its keys.
  if (options.position_bias != nullptr || std::ssize(layout.segments) > Accelerator::kMostSegments)
    return false;
  int32_t next_query = 0;
  int32_t next_key = 0;
  for (const Segment& segment : layout.segments) {
    if (segment.first_query != next_query || segment.first_key != next_key) return false;
    if (options.is_causal && !ends_with_its_queries(layout, segment)) return false;
    next_query += segment.query_count;
    next_key += segment.key_count;
  }
  return true;
}

std::unique_ptr<Attention> make_packed_attention(const Accelerator& accelerator,
                                                 const Backend& portable,
                                                 const AttentionLayout& layout,
                                                 const AttentionOptions& options,
                                                 bool fuses_rotation) {
  return std::make_unique<PackedAttention>(accelerator, portable, layout, options, fuses_rotation);
}

std::unique_ptr<Attention> in_float32(std::unique_ptr<Attention> attention) {
  return std::make_unique<Float32Attention>(std::move(attention));
}

}  // namespace ainode

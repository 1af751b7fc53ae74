// TimesFM 2.5: causal layers with a norm on both sides of each branch, and two heads that read a
// series' last token.

#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros_like.h>

#include <map>
#include <numbers>

#include "ainode/common/base/text.h"
#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/residual_block.h"
#include "ainode/worker/models/timesfm/decoding.h"

namespace ainode {
namespace {

struct Layer {
  Layer(const TimesFmSpec& spec, const Weights& weights, const std::string& name)
      : before_attention(scale(weights, name + "pre_attn_ln")),
        after_attention(scale(weights, name + "post_attn_ln")),
        before_feed_forward(scale(weights, name + "pre_ff_ln")),
        after_feed_forward(scale(weights, name + "post_ff_ln")),
        query_scale(weights.read(name + "attn.query_ln.scale")),
        key_scale(scale(weights, name + "attn.key_ln")),
        queries_keys_values(spec.is_from_transformers
                                ? weights.side_by_side({name + "attn.q_proj", name + "attn.k_proj",
                                                        name + "attn.v_proj"})
                                : weights.linear(name + "attn.qkv_proj")),
        output(weights.linear(name + "attn.out")),
        expand(weights.linear(name + "ff0")),
        contract(weights.linear(name + "ff1")) {
    // The scores' own scale, folded into the queries' norm.
    query_scale.mul_(at::softplus(weights.read(name + "attn.per_dim_scale.per_dim_scale")))
        .mul_(std::numbers::log2e / std::sqrt(query_scale.size(0)));
    query_scale = weights.backend().to_device(query_scale);
  }

  static at::Tensor scale(const Weights& weights, const std::string& norm) {
    return weights.backend().to_device(weights.read(norm + ".scale"));
  }

  at::Tensor before_attention;
  at::Tensor after_attention;
  at::Tensor before_feed_forward;
  at::Tensor after_feed_forward;
  at::Tensor query_scale;
  at::Tensor key_scale;
  std::unique_ptr<Linear> queries_keys_values;
  std::unique_ptr<Linear> output;
  std::unique_ptr<Linear> expand;
  std::unique_ptr<Linear> contract;
};

struct TimesFm final : Model {
  TimesFm(const TimesFmSpec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        precision(weights.precision()),
        attention_width(weights.own_heads(spec.heads) * spec.width / spec.heads),
        quantile_head(weights.in_float32(), "output_projection_quantiles",
                      spec.quantile_head_parts),
        point_head(weights.in_float32(), "output_projection_point", 1),
        tokenizer(weights, "tokenizer", Activation::kSilu) {
    for (int64_t i = 0; i < spec.layers; ++i)
      layers.emplace_back(spec, weights, formatted("stacked_xf.{}.", i));
  }

  int64_t layer_count() const override { return spec.layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Decoding>(spec, request);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const TimesFmSpec& spec;
  const Backend& backend;
  Precision precision;
  int64_t attention_width;
  // First, since its tensors are the largest, and each is held twice while it loads.
  ResidualBlock quantile_head;
  ResidualBlock point_head;
  ResidualBlock tokenizer;
  std::vector<Layer> layers;
};

class TimesFmPass final : public ForwardPass {
 public:
  TimesFmPass(const TimesFm& model, std::span<RequestState* const> requests)
      : model_(model),
        spec_(model.spec),
        hidden_(model.tokenizer(features_of(requests, 2 * spec_.patch_length, model.backend))),
        caches_(cache_uses(requests), spec_.signs, spec_.layers, model.attention_width) {
    for (RequestState* request : requests) requests_.push_back(static_cast<Decoding*>(request));
    const AttentionLayout& layout = caches_.layout();
    const int64_t head_width = spec_.width / spec_.heads;
    attention_ = model.backend.attention(layout, {.head_width = head_width, .is_causal = true});
    rotation_ =
        upload(model.backend, rotary_table(layout.query_positions, spec_.rotary_base, head_width));
  }

  void run_layer(int64_t number) override {
    const Layer& layer = model_.layers[number];
    at::Tensor branch = attend(number);
    // From here on, only what the heads read.
    if (number + 1 == spec_.layers) {
      const at::Tensor last = upload(model_.backend, caches_.last_tokens());
      branch = branch.index_select(0, last);
      hidden_ = hidden_.index_select(0, last);
    }
    hidden_.add_(norm(layer.output->apply(branch, Activation::kNone), layer.after_attention));
    branch = layer.expand->apply(norm(hidden_, layer.before_feed_forward, model_.precision),
                                 Activation::kSilu);
    hidden_.add_(norm(layer.contract->apply(branch, Activation::kNone), layer.after_feed_forward));
  }

  PendingOutput run_head() override {
    // Each pass works out the quantiles of its own steps, so memory does not grow with the horizon.
    std::map<int64_t, std::vector<int64_t>> rows_by_pass;
    for (int64_t row = 0; row < hidden_.size(0); ++row) {
      const int64_t pass = requests_[row / spec_.signs]->pass();
      if (pass < spec_.quantile_passes) rows_by_pass[pass].push_back(row);
    }
    const at::Tensor points = model_.point_head(hidden_);
    const at::Tensor spreads = at::zeros_like(points);
    const at::Tensor summaries = upload_summaries();
    for (const auto& [pass, numbers] : rows_by_pass) {
      const at::Tensor rows = upload(model_.backend, numbers);
      if (pass == 0) summaries.index_copy_(0, rows, hidden_.index_select(0, rows));
      spreads.index_copy_(0, rows, model_.quantile_head(summaries.index_select(0, rows), pass));
    }
    hidden_.reset();
    return {model_.backend.to_host(at::cat({points, spreads, summaries}, 1)),
            [requests = requests_](std::span<const float> outputs) {
              const size_t each = outputs.size() / requests.size();
              for (size_t i = 0; i < requests.size(); ++i) {
                requests[i]->advance(outputs.subspan(i * each, each));
              }
            }};
  }

 private:
  at::Tensor upload_summaries() const {
    std::vector<float> all;
    for (const Decoding* request : requests_) {
      all.insert(all.end(), request->summary().begin(), request->summary().end());
    }
    return upload(model_.backend, all).view({-1, spec_.width});
  }

  at::Tensor norm(const at::Tensor& x, const at::Tensor& scale,
                  Precision readers = Precision::kFloat32) const {
    return model_.backend.rms_norm(x, scale, spec_.norm_epsilon, readers);
  }

  // The norm comes after the rotation here, so Attention cannot do the rotating.
  at::Tensor rotate_and_norm(const at::Tensor& x, const at::Tensor& scale) const {
    return model_.backend.rotate_and_norm(x, rotation_, scale, spec_.norm_epsilon);
  }

  at::Tensor attend(int64_t number) const {
    const Layer& layer = model_.layers[number];
    const std::vector<at::Tensor> thirds =
        layer.queries_keys_values
            ->apply(norm(hidden_, layer.before_attention, model_.precision), Activation::kNone)
            .chunk(3, 1);
    const at::Tensor queries = rotate_and_norm(thirds[0], layer.query_scale);
    const std::vector<at::Tensor> halves =
        caches_.extend(number, {rotate_and_norm(thirds[1], layer.key_scale), thirds[2]})
            .chunk(2, 1);
    return attention_->apply(queries, halves[0], halves[1]);
  }

  const TimesFm& model_;
  const TimesFmSpec& spec_;
  std::vector<Decoding*> requests_;
  at::Tensor hidden_;
  BatchCache caches_;
  std::unique_ptr<Attention> attention_;
  at::Tensor rotation_;
};

std::unique_ptr<ForwardPass> TimesFm::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<TimesFmPass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_timesfm(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<TimesFm>(dynamic_cast<const TimesFmSpec&>(spec), weights);
}

}  // namespace ainode

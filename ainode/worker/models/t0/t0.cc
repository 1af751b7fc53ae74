// t0: a decoder over patches. A layer is attention, either along time or across the rows of a
// group, and then a gated feed-forward.

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/residual_block.h"
#include "ainode/worker/models/softplus.h"
#include "ainode/worker/models/t0/plans.h"

namespace ainode {
namespace {

constexpr double kT0NormEpsilon = 1e-8;

NormedAttention load_attention(const T0Spec& spec, const Weights& weights,
                               const std::string& block) {
  const std::string module = block + ".attention.";
  const Backend& backend = weights.backend();
  const int64_t width = spec.head_width();
  const at::Tensor order = at::tensor(T0Planner::pair_order(width));
  // The queries', and then the keys' and values'.
  const auto read_projections = [&](const char* name) {
    const std::vector<at::Tensor> thirds = weights.read(module + name).chunk(3);
    const auto paired = [&](const at::Tensor& outputs) {
      return outputs.unflatten(0, {-1, width}).index_select(1, order).flatten(0, 1);
    };
    return std::pair(paired(thirds[0]), at::cat({paired(thirds[1]), thirds[2]}));
  };
  const auto head_norm = [&](const char* name, double factor) {
    const at::Tensor scale = weights.read(module + name).index_select(0, order).mul(factor);
    return backend.to_device(scale.repeat({weights.own_heads(spec.heads), 1}));
  };
  const auto [query_weight, key_value_weight] = read_projections("wQKV.weight");
  const auto [query_bias, key_value_bias] = read_projections("wQKV.bias");
  return {backend,
          weights.precision(),
          kT0NormEpsilon,
          backend.to_device(weights.read(block + ".norm.scale")),
          weights.linear_of(query_weight, query_bias),
          weights.linear_of(key_value_weight, key_value_bias),
          weights.linear_with_bias(module + "wO"),
          head_norm("q_norm.scale", 1 / std::sqrt(static_cast<double>(width))),
          head_norm("k_norm.scale", 1)};
}

// Attention across rows for a row that stands alone. Its softmax is 1, so what remains is the value
// and output projections, multiplied together beforehand.
std::unique_ptr<Linear> load_lone_attention(const Weights& weights, const std::string& block) {
  const std::string module = block + ".attention.";
  const Weights whole = weights.unsplit();
  const auto values = [&](const char* name) { return whole.read(module + name).chunk(3)[2]; };
  const at::Tensor output = whole.on_host(module + "wO");
  const at::Tensor bias =
      output.mul(values("wQKV.bias")).sum(1).add_(whole.read(module + "wO.bias"));
  return weights.composed_of(values("wQKV.weight"), output, bias);
}

struct Layer {
  Layer(const T0Spec& spec, const Weights& weights, int64_t number, const std::string& name)
      : attention(load_attention(spec, weights, name + "attention_block")),
        feed_forward_norm(weights.backend().to_device(weights.read(name + "norm.scale"))),
        down(weights.linear_with_bias(name + "mlp.2")) {
    if (spec.attends_across_rows(number))
      lone_attention = load_lone_attention(weights, name + "attention_block");
    const std::vector<at::Tensor> halves = weights.on_host(name + "mlp.0").chunk(2);
    const std::vector<at::Tensor> biases = weights.read(name + "mlp.0.bias").chunk(2);
    gate = weights.linear_of(halves[0], biases[0]);
    up = weights.linear_of(halves[1], biases[1]);
  }

  NormedAttention attention;
  // Only in a layer that attends across rows.
  std::unique_ptr<Linear> lone_attention;
  at::Tensor feed_forward_norm;
  std::unique_ptr<Linear> gate;
  std::unique_ptr<Linear> up;
  std::unique_ptr<Linear> down;
};

struct T0 final : Model {
  T0(const T0Spec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        precision(weights.precision()),
        planner(spec, backend),
        embedding(weights, "patch_encoder.projection", Activation::kRelu, ".mlp"),
        role_embeddings(weights.on_device("patch_encoder.type_embeddings")),
        final_norm(backend.to_device(weights.read("transformer.out_norm.scale"))),
        head(weights.in_float32(), "decoder", Activation::kRelu, ".mlp") {
    for (int64_t i = 0; i < spec.layers; ++i) {
      layers.emplace_back(spec, weights, i, formatted("transformer.layers.{}.", i));
      if (!spec.attends_across_rows(i)) last_time_layer = i;
    }
  }

  int64_t layer_count() const override { return spec.layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<T0Rollout>(spec, request);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const T0Spec& spec;
  const Backend& backend;
  Precision precision;
  T0Planner planner;
  ResidualBlock embedding;
  at::Tensor role_embeddings;
  at::Tensor final_norm;
  ResidualBlock head;
  std::vector<Layer> layers;
  // From this layer on, only the tokens that predict the horizon are computed.
  int64_t last_time_layer = 0;
};

class T0Pass final : public ForwardPass {
 public:
  T0Pass(const T0& model, std::span<RequestState* const> requests)
      : model_(model),
        rows_(model.spec, requests),
        hidden_(model.embedding(
            upload(model.backend, rows_.features()).view({-1, 3 * model.spec.patch_length}))) {
    hidden_.add_(model.role_embeddings.index_select(0, upload(model.backend, rows_.token_roles())));
    plan(/*predicting_only=*/false);
  }

  void run_layer(int64_t number) override {
    const Layer& layer = model_.layers[number];
    if (layer.lone_attention) {
      attend_across_rows(layer);
    } else {
      attend_along_time(layer, number == model_.last_time_layer);
    }
    layer.down->add_to(gated(layer), hidden_);
  }

  // The first level is taken as it is, and each further one adds a softplus.
  PendingOutput run_head() override {
    const Backend& backend = model_.backend;
    const at::Tensor outputs = model_.head(
        backend.rms_norm(hidden_.index_select(0, upload(backend, rows_.output_tokens())),
                         model_.final_norm, kT0NormEpsilon, Precision::kFloat32));
    const at::Tensor by_level = outputs.view({-1, std::ssize(model_.spec.levels)});
    apply_softplus(by_level.slice(1, 1));
    by_level.cumsum_(1);
    return {backend.to_host(outputs), [rows = std::move(rows_)](std::span<const float> quantiles) {
              rows.deliver(quantiles.data());
            }};
  }

 private:
  void plan(bool predicting_only) {
    const T0Planner& planner = model_.planner;
    causal_ = planner.along_time(rows_.causal(), /*is_causal=*/true, predicting_only);
    if (!rows_.known().all.rows.empty())
      known_ = planner.along_time(rows_.known(), /*is_causal=*/false, predicting_only);
    const auto computed = predicting_only ? &T0Rows::Kind::predicting : &T0Rows::Kind::all;
    const TokenMap& causal = rows_.causal().*computed;
    lone_tokens_ = causal.token_count();
    if (rows_.groups().empty()) return;
    lone_tokens_ = causal.rows[rows_.groups().front().causal.first].first;
    across_rows_ = planner.across_rows(causal, rows_.known().*computed, rows_.groups());
  }

  void attend_along_time(const Layer& layer, bool is_last) {
    if (is_last) plan(/*predicting_only=*/true);
    const int64_t causal_tokens = rows_.causal().all.token_count();
    std::vector<at::Tensor> parts = {
        layer.attention.run(hidden_.slice(0, 0, causal_tokens), causal_)};
    if (known_.attention)
      parts.push_back(layer.attention.run(hidden_.slice(0, causal_tokens), known_));
    if (!is_last) return;
    // The new state takes the old one's place, which leaves the batch's free memory in one piece.
    hidden_.reset();
    hidden_ = at::cat(parts);
  }

  void attend_across_rows(const Layer& layer) {
    if (lone_tokens_ > 0) {
      const at::Tensor lone = hidden_.slice(0, 0, lone_tokens_);
      layer.lone_attention->add_to(norm(lone, layer.attention.input_norm), lone);
    }
    if (across_rows_.attention) layer.attention.run(hidden_.slice(0, lone_tokens_), across_rows_);
  }

  at::Tensor gated(const Layer& layer) const {
    const at::Tensor input = norm(hidden_, layer.feed_forward_norm);
    return layer.gate->apply(input, Activation::kSilu)
        .mul_(layer.up->apply(input, Activation::kNone));
  }

  at::Tensor norm(const at::Tensor& x, const at::Tensor& weight) const {
    return model_.backend.rms_norm(x, weight, kT0NormEpsilon, model_.precision);
  }

  const T0& model_;
  T0Rows rows_;
  at::Tensor hidden_;
  // A plan has no attention if the batch has no such rows.
  AttentionPlan causal_;
  AttentionPlan known_;
  AttentionPlan across_rows_;
  int64_t lone_tokens_ = 0;
};

std::unique_ptr<ForwardPass> T0::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<T0Pass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_t0(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<T0>(dynamic_cast<const T0Spec&>(spec), weights);
}

}  // namespace ainode

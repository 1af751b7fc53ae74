// Chronos-2: an encoder over context, REG and future tokens. A block is attention along each row,
// attention across the rows of a group, and a feed-forward.

#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/chronos/layers.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

// The last block's attention along rows. Only the future tokens are read afterwards, so the others
// supply just keys and values.
class FutureAttention {
 public:
  FutureAttention(const Chronos2Spec& spec, const Weights& weights, const std::string& layer)
      : norm_(spec, weights, layer + ".layer_norm"),
        queries_(weights.linear(layer + ".self_attention.q")),
        keys_values_(
            weights.side_by_side({layer + ".self_attention.k", layer + ".self_attention.v"})),
        output_(weights.linear(layer + ".self_attention.o")) {}

  // Returns the new state of the future tokens.
  at::Tensor run(const at::Tensor& hidden, const at::Tensor& future_tokens,
                 const Attention& attention) const {
    const std::vector<at::Tensor> halves =
        keys_values_->apply(norm_(hidden), Activation::kNone).chunk(2, 1);
    at::Tensor future = hidden.index_select(0, future_tokens);
    const at::Tensor queries = queries_->apply(norm_(future), Activation::kNone);
    output_->add_to(attention.apply(queries, halves[0], halves[1]), future);
    return future;
  }

 private:
  Norm norm_;
  std::unique_ptr<Linear> queries_;
  std::unique_ptr<Linear> keys_values_;
  std::unique_ptr<Linear> output_;
};

// What follows a block's attention along rows.
struct Mixing {
  Mixing(const Chronos2Spec& spec, const Weights& weights, int64_t block)
      : lone(spec, weights, sub_layer(block, 1), "self_attention"),
        grouped(spec, weights, sub_layer(block, 1), "self_attention"),
        feed_forward(spec, weights, sub_layer(block, 2), "mlp") {}

  LoneAttention lone;
  SelfAttention grouped;
  FeedForward feed_forward;
};

struct Chronos2 final : Model {
  Chronos2(const Chronos2Spec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        embedding(spec, weights),
        last_along_rows(spec, weights, sub_layer(spec.encoder_layers - 1, 0)),
        head(spec, weights, "encoder.final_layer_norm") {
    for (int64_t block = 0; block < spec.encoder_layers; ++block) {
      if (block + 1 < spec.encoder_layers) {
        along_rows.emplace_back(spec, weights, sub_layer(block, 0), "self_attention");
      }
      mixing.emplace_back(spec, weights, block);
    }
  }

  int64_t layer_count() const override { return spec.encoder_layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Rollout>(spec, std::move(request), Rollout::Pooling::kProbabilityMass);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const Chronos2Spec& spec;
  const Backend& backend;
  PatchEmbedding embedding;
  std::vector<SelfAttention> along_rows;
  FutureAttention last_along_rows;
  std::vector<Mixing> mixing;
  QuantileHead head;
};

class Chronos2Pass final : public ForwardPass {
 public:
  Chronos2Pass(const Chronos2& model, std::span<RequestState* const> requests)
      : model_(model),
        patches_(patch_format(model.spec, model.backend), requests),
        hidden_(model.embedding(patches_)) {
    plan_for(patches_.tokens());
  }

  void run_layer(int64_t layer) override {
    if (layer + 1 < model_.layer_count()) {
      model_.along_rows[layer].run(hidden_, *along_rows_);
    } else {
      plan_for(patches_.future_map());
      hidden_ = model_.last_along_rows.run(
          hidden_, upload(model_.backend, patches_.future_tokens()), *along_rows_);
    }
    const Mixing& mixing = model_.mixing[layer];
    if (lone_tokens_ > 0) mixing.lone.run(hidden_.slice(0, 0, lone_tokens_));
    if (across_rows_) mixing.grouped.run(hidden_.slice(0, lone_tokens_), *across_rows_);
    mixing.feed_forward.run(hidden_);
  }

  PendingOutput run_head() override { return model_.head(hidden_, std::move(patches_)); }

 private:
  // Prepares attention for the layers that compute the state of `computed`.
  void plan_for(const TokenMap& computed) {
    const Chronos2Spec& spec = model_.spec;
    along_rows_ = model_.backend.attention(within_rows(computed, patches_.tokens()),
                                           {spec.head_width, spec.rotary_base});
    const std::vector<IndexRange>& groups = patches_.groups();
    lone_tokens_ = computed.tokens_before(groups);
    if (!groups.empty()) {
      across_rows_ = model_.backend.attention(across_rows(computed, groups), {spec.head_width});
    }
  }

  const Chronos2& model_;
  Patches patches_;
  at::Tensor hidden_;
  std::unique_ptr<Attention> along_rows_;
  std::unique_ptr<Attention> across_rows_;
  int64_t lone_tokens_ = 0;
};

std::unique_ptr<ForwardPass> Chronos2::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<Chronos2Pass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_chronos2(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<Chronos2>(dynamic_cast<const Chronos2Spec&>(spec), weights);
}

}  // namespace ainode

// Chronos-3: an encoder over prefix, context, REG and future tokens. As in Chronos-2, a block is
// attention along each row, attention across the rows of a group, and a feed-forward.

#include <ATen/ops/ones.h>
#include <ATen/ops/special_ndtri.h>
#include <ATen/ops/tensor.h>

#include <numbers>
#include <optional>

#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/chronos/layers.h"
#include "ainode/worker/models/chronos3/averaging.h"
#include "ainode/worker/models/chronos3/frame.h"
#include "ainode/worker/models/chronos3/plans.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/softplus.h"

namespace ainode {
namespace {

NormedAttention load_attention(const Chronos3Spec& spec, const Weights& weights,
                               const std::string& layer) {
  const std::string module = layer + ".self_attention.";
  const Backend& backend = weights.backend();
  const at::Tensor gains = weights.read(module + "logn_gain");
  return {backend,
          weights.precision(),
          spec.norm_epsilon,
          weights.on_device(layer + ".layer_norm"),
          weights.linear(module + "q"),
          weights.side_by_side({module + "k", module + "v"}),
          weights.linear(module + "o"),
          backend.to_device(gains.outer(weights.on_host(module + "q_norm"))),
          backend.to_device(weights.on_host(module + "k_norm").repeat({gains.size(0), 1}))};
}

struct Block {
  Block(const Chronos3Spec& spec, const Weights& weights, int64_t block)
      : along_rows(load_attention(spec, weights, sub_layer(block, 0))),
        lone(spec, weights, sub_layer(block, 1), "self_attention"),
        grouped(load_attention(spec, weights, sub_layer(block, 1))),
        phase_signal(weights.in_float32().linear_of(
            weights.read(sub_layer(block, 1) + ".series_rope.signal"), {})),
        feed_forward(spec, weights, sub_layer(block, 2), "mlp") {}

  NormedAttention along_rows;
  LoneAttention lone;
  NormedAttention grouped;
  std::unique_ptr<Linear> phase_signal;
  FeedForward feed_forward;
};

// Fills in each row's prefix: twice the token that stands for no text, and then the frame token.
class Prefix {
 public:
  explicit Prefix(const Weights& weights)
      : backend_(weights.backend()),
        no_text_(weights.on_device("text.sentinel")),
        frame_(weights, "frame.mlp", Activation::kSilu) {}

  void fill(const at::Tensor& hidden, const Patches& patches) const {
    std::vector<int64_t> first_tokens;
    for (const IndexRange& row : patches.tokens().rows) first_tokens.push_back(row.first);
    const at::Tensor first = upload(backend_, first_tokens);
    const at::Tensor features = upload(backend_, frame_features(patches));
    const at::Tensor no_text = no_text_.expand({first.size(0), -1});
    hidden.index_copy_(0, first, no_text);
    hidden.index_copy_(0, first.add(1), no_text);
    hidden.index_copy_(0, first.add(2), frame_(features.view({first.size(0), -1})));
  }

 private:
  const Backend& backend_;
  at::Tensor no_text_;
  ResidualBlock frame_;
};

// Turns the head's outputs into quantiles that cannot cross. The median is taken as it is. Going
// outward, each level moves on by a softplus, in units that give a normal distribution for outputs
// of zero.
class QuantileSteps {
 public:
  QuantileSteps(const Chronos3Spec& spec, const Backend& backend)
      : median_(std::ssize(spec.levels) / 2) {
    const at::Tensor normal = at::special_ndtri(at::tensor(spec.levels, at::kDouble));
    const at::Tensor gaps = normal.diff().div(std::numbers::ln2).to(at::kFloat).unsqueeze(1);
    downward_ = backend.to_device(gaps.slice(0, 0, median_).neg());
    upward_ = backend.to_device(gaps.slice(0, median_));
  }

  // In place, on [token][level][step].
  void apply(const at::Tensor& outputs) const {
    const at::Tensor by_level = outputs.unflatten(1, {2 * median_ + 1, -1});
    const at::Tensor median = by_level.narrow(1, median_, 1);
    const at::Tensor below = by_level.slice(1, 0, median_);
    const at::Tensor above = by_level.slice(1, median_ + 1);
    apply_softplus(below);
    apply_softplus(above);
    above.mul_(upward_).cumsum_(1).add_(median);
    below.copy_(below.mul_(downward_).flip(1).cumsum_(1).flip(1)).add_(median);
  }

 private:
  int64_t median_;
  at::Tensor downward_;
  at::Tensor upward_;
};

struct Chronos3 final : Model {
  Chronos3(const Chronos3Spec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        own_heads(weights.own_heads(spec.heads)),
        head(spec, weights, "encoder.final_layer_norm"),
        quantile_steps(spec, backend),
        embedding(spec, weights),
        unit_weights(backend.to_device(at::ones({spec.width}))) {
    if (spec.prefix_tokens > 0) prefix.emplace(weights);
    for (int64_t block = 0; block < spec.encoder_layers; ++block)
      blocks.emplace_back(spec, weights, block);
  }

  int64_t layer_count() const override { return spec.encoder_layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Averaging>(spec, request);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const Chronos3Spec& spec;
  const Backend& backend;
  int64_t own_heads;
  QuantileHead head;
  QuantileSteps quantile_steps;
  PatchEmbedding embedding;
  std::optional<Prefix> prefix;
  // For a norm that has no weights of its own.
  at::Tensor unit_weights;
  std::vector<Block> blocks;
};

Patches patches_of(const Chronos3& model, std::span<RequestState* const> requests) {
  std::vector<RequestState*> rollouts;
  for (const RequestState* request : requests) {
    for (const auto& rollout : static_cast<const Averaging*>(request)->rollouts())
      rollouts.push_back(rollout.get());
  }
  PatchFormat format = patch_format(model.spec, model.backend);
  format.prefix_tokens = model.spec.prefix_tokens;
  return {format, rollouts};
}

class Chronos3Pass final : public ForwardPass {
 public:
  Chronos3Pass(const Chronos3& model, std::span<RequestState* const> requests)
      : model_(model),
        requests_(requests.begin(), requests.end()),
        patches_(patches_of(model, requests)),
        hidden_(model.embedding(patches_)) {
    if (model.prefix) model.prefix->fill(hidden_, patches_);
    if (!patches_.groups().empty())
      phases_.emplace(model.spec, model.backend, patches_, model.own_heads);
    plan(/*future_only=*/false);
  }

  // The last block computes only the future tokens, so it takes the phases from its input.
  void run_layer(int64_t layer) override {
    const Block& block = model_.blocks[layer];
    const bool is_last = layer + 1 == model_.layer_count();
    if (is_last) {
      plan(/*future_only=*/true);
      find_phases(block);
    }
    hidden_ = block.along_rows.run(hidden_, along_rows_);
    if (is_last) {
      // The new state takes the old one's place, which leaves the batch's free memory in one piece.
      hidden_ = hidden_.clone();
    } else {
      find_phases(block);
    }
    if (lone_tokens_ > 0) block.lone.run(hidden_.slice(0, 0, lone_tokens_));
    if (phases_) block.grouped.run(hidden_.slice(0, lone_tokens_), across_rows_);
    block.feed_forward.run(hidden_);
  }

  PendingOutput run_head() override {
    // The head may be the batch's peak, and these would split the free memory.
    along_rows_ = {};
    across_rows_ = {};
    phases_.reset();
    const at::Tensor outputs = model_.head.project(hidden_);
    model_.quantile_steps.apply(outputs);
    PendingOutput pending = model_.head.deliver(outputs, std::move(patches_));
    pending.deliver = [advance = std::move(pending.deliver),
                       requests = std::move(requests_)](std::span<const float> quantiles) {
      advance(quantiles);
      for (RequestState* request : requests) static_cast<Averaging*>(request)->collect();
    };
    return pending;
  }

 private:
  void plan(bool future_only) {
    const TokenMap& computed = future_only ? patches_.future_map() : patches_.tokens();
    along_rows_ = plan_along_rows(model_.spec, model_.backend, patches_, future_only);
    lone_tokens_ = computed.tokens_before(patches_.groups());
    if (!phases_) return;
    across_rows_ = plan_across_rows(model_.spec, model_.backend, computed, patches_.groups(),
                                    phases_->table());
  }

  void find_phases(const Block& block) {
    if (!phases_) return;
    const at::Tensor grouped = hidden_.slice(0, patches_.tokens().tokens_before(patches_.groups()));
    const at::Tensor signals = block.phase_signal->apply(
        model_.backend.rms_norm(grouped, model_.unit_weights, model_.spec.norm_epsilon,
                                Precision::kFloat32),
        Activation::kNone);
    phases_->update(signals);
  }

  const Chronos3& model_;
  std::vector<RequestState*> requests_;
  Patches patches_;
  at::Tensor hidden_;
  // Only for a batch with groups.
  std::optional<SeriesPhases> phases_;
  AttentionPlan along_rows_;
  AttentionPlan across_rows_;
  int64_t lone_tokens_ = 0;
};

std::unique_ptr<ForwardPass> Chronos3::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<Chronos3Pass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_chronos3(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<Chronos3>(dynamic_cast<const Chronos3Spec&>(spec), weights);
}

}  // namespace ainode

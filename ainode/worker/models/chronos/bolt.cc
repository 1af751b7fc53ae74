// Chronos-Bolt: a T5 encoder over the context, and a decoder that runs one token for each row.

#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/chronos/layers.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

// T5's bucket for a key `distance` patches after its query: exact when near, logarithmic when far.
int64_t position_bucket(const ChronosBoltSpec& spec, int64_t distance) {
  const int64_t per_side = spec.position_buckets / 2;
  const int64_t exact = per_side / 2;
  int64_t bucket = std::abs(distance);
  if (bucket >= exact) {
    const auto octaves_to = [&](int64_t far) {
      return std::log2(static_cast<double>(far) / static_cast<double>(exact));
    };
    const double share = octaves_to(bucket) / octaves_to(spec.position_max_distance);
    bucket = std::min(per_side - 1,
                      exact + static_cast<int64_t>(share * static_cast<double>(per_side - exact)));
  }
  return distance > 0 ? per_side + bucket : bucket;
}

at::Tensor bias_by_distance(const ChronosBoltSpec& spec, const Weights& weights) {
  std::vector<int64_t> buckets;
  for (int64_t distance = -spec.position_max_distance; distance <= spec.position_max_distance;
       ++distance) {
    buckets.push_back(position_bucket(spec, distance));
  }
  return weights.on_device("encoder.block.0.layer.0.SelfAttention.relative_attention_bias")
      .index_select(0, upload(weights.backend(), buckets))
      .t()
      .contiguous();
}

// With one query a row, it is cheaper to pull each head's query back through the key projection and
// attend to the encoder's states themselves, than to project every state to a key and a value.
class CrossAttention {
 public:
  CrossAttention(const ChronosBoltSpec& spec, const Weights& weights, const std::string& layer)
      : heads_(weights.own_heads(spec.heads)),
        norm_(spec, weights, layer + ".layer_norm"),
        queries_(weights.linear(layer + ".EncDecAttention.q")),
        output_(weights.linear(layer + ".EncDecAttention.o")),
        values_(weights.in_parts(layer + ".EncDecAttention.v", heads_)) {
    for (const at::Tensor& part : weights.on_host(layer + ".EncDecAttention.k").chunk(heads_)) {
      keys_.push_back(weights.linear_of(part.t().contiguous(), {}));
    }
  }

  // [rows * heads, width]
  at::Tensor pulled_back_queries(const at::Tensor& hidden) const {
    return by_head(queries_->apply(norm_(hidden), Activation::kNone), hidden.size(0), keys_)
        .flatten(0, 1);
  }

  void run(const at::Tensor& hidden, const at::Tensor& queries, const at::Tensor& encoded,
           const Attention& attention) const {
    output_->add_to(
        by_head(attention.apply(queries, encoded, encoded), hidden.size(0), values_).flatten(1),
        hidden);
  }

 private:
  using PerHead = std::vector<std::unique_ptr<Linear>>;

  // Multiplies each head's part of `x` by that head's matrix, giving [rows, heads, outputs].
  at::Tensor by_head(const at::Tensor& x, int64_t rows, const PerHead& layers) const {
    const at::Tensor parts = x.view({rows, heads_, -1});
    at::Tensor all;
    for (int64_t head = 0; head < heads_; ++head) {
      const at::Tensor y =
          layers[head]->apply(parts.select(1, head).contiguous(), Activation::kNone);
      if (head == 0) all = y.new_empty({rows, heads_, y.size(1)});
      all.select(1, head).copy_(y);
    }
    return all;
  }

  int64_t heads_;
  Norm norm_;
  std::unique_ptr<Linear> queries_;
  std::unique_ptr<Linear> output_;
  PerHead values_;
  // Transposed.
  PerHead keys_;
};

struct EncoderBlock {
  EncoderBlock(const ChronosBoltSpec& spec, const Weights& weights, const std::string& block)
      : attention(spec, weights, block + ".layer.0", "SelfAttention"),
        feed_forward(spec, weights, block + ".layer.1", "DenseReluDense") {}

  SelfAttention attention;
  FeedForward feed_forward;
};

struct DecoderBlock {
  DecoderBlock(const ChronosBoltSpec& spec, const Weights& weights, const std::string& block)
      : attention(spec, weights, block + ".layer.0", "SelfAttention"),
        cross_attention(spec, weights, block + ".layer.1"),
        feed_forward(spec, weights, block + ".layer.2", "DenseReluDense") {}

  LoneAttention attention;
  CrossAttention cross_attention;
  FeedForward feed_forward;
};

struct ChronosBolt final : Model {
  ChronosBolt(const ChronosBoltSpec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        embedding(spec, weights),
        position_bias(bias_by_distance(spec, weights)),
        encoder_norm(spec, weights.in_float32(), "encoder.final_layer_norm"),
        head(spec, weights, "decoder.final_layer_norm"),
        first_hidden(weights.on_device("shared").narrow(0, 0, 1)) {
    for (int64_t block = 0; block < spec.encoder_layers; ++block) {
      encoder.emplace_back(spec, weights, formatted("encoder.block.{}", block));
    }
    for (int64_t block = 0; block < spec.decoder_layers; ++block) {
      // With one token a row it takes little time.
      decoder.emplace_back(spec, weights.in_float32(), formatted("decoder.block.{}", block));
    }
    decoder.front().attention.run(first_hidden);
    first_queries = decoder.front().cross_attention.pulled_back_queries(first_hidden);
  }

  int64_t layer_count() const override { return spec.encoder_layers + spec.decoder_layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Rollout>(spec, std::move(request), Rollout::Pooling::kEqualWeights);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const ChronosBoltSpec& spec;
  const Backend& backend;
  PatchEmbedding embedding;
  at::Tensor position_bias;
  std::vector<EncoderBlock> encoder;
  Norm encoder_norm;
  std::vector<DecoderBlock> decoder;
  QuantileHead head;
  // The decoder up to its first look at the encoder, which is the same for every row.
  at::Tensor first_hidden;
  at::Tensor first_queries;
};

// The head's outputs, [row][level][step], with the levels ascending.
std::vector<float> in_level_order(const ChronosBoltSpec& spec, std::span<const float> outputs) {
  const int64_t steps = spec.steps_per_pass;
  std::vector<float> ordered;
  ordered.reserve(outputs.size());
  for (; !outputs.empty(); outputs = outputs.subspan(std::ssize(spec.levels) * steps)) {
    for (const int64_t place : spec.places_in_head)
      std::ranges::copy(outputs.subspan(place * steps, steps), std::back_inserter(ordered));
  }
  return ordered;
}

class BoltPass final : public ForwardPass {
 public:
  BoltPass(const ChronosBolt& model, std::span<RequestState* const> requests)
      : model_(model),
        patches_({.input_length = model.spec.patch_length,
                  .output_length = model.spec.steps_per_pass,
                  .levels = std::ssize(model.spec.levels)},
                 requests),
        encoded_(model.embedding(patches_)),
        attention_(model.backend.attention(
            within_rows(patches_.tokens(), patches_.tokens()),
            {.head_width = model.spec.head_width, .position_bias = &model.position_bias})) {}

  void run_layer(int64_t layer) override {
    if (layer < model_.spec.encoder_layers) {
      model_.encoder[layer].attention.run(encoded_, *attention_);
      model_.encoder[layer].feed_forward.run(encoded_);
      return;
    }
    const DecoderBlock& block = model_.decoder[layer - model_.spec.encoder_layers];
    at::Tensor queries;
    if (layer == model_.spec.encoder_layers) {
      queries = start_decoder();
    } else {
      block.attention.run(decoded_);
      queries = block.cross_attention.pulled_back_queries(decoded_);
    }
    block.cross_attention.run(decoded_, queries, encoded_, *attention_);
    block.feed_forward.run(decoded_);
  }

  PendingOutput run_head() override {
    PendingOutput output = model_.head(decoded_, std::move(patches_));
    if (model_.spec.places_in_head.empty()) return output;
    return {std::move(output.download),
            [&spec = model_.spec, deliver = std::move(output.deliver)](
                std::span<const float> outputs) { deliver(in_level_order(spec, outputs)); }};
  }

 private:
  // Returns the first block's queries.
  at::Tensor start_decoder() {
    const int64_t rows = std::ssize(patches_.tokens().rows);
    TokenMap query_map;
    for (int64_t row = 1; row <= rows; ++row) {
      query_map.positions.resize(row * model_.first_queries.size(0));
      query_map.end_row();
    }
    attention_ = model_.backend.attention(within_rows(query_map, patches_.tokens()),
                                          {.head_width = model_.spec.width});
    encoded_ = model_.encoder_norm(encoded_);
    decoded_ = model_.first_hidden.repeat({rows, 1});
    return model_.first_queries.repeat({rows, 1});
  }

  const ChronosBolt& model_;
  Patches patches_;
  at::Tensor encoded_;
  at::Tensor decoded_;
  std::unique_ptr<Attention> attention_;
};

std::unique_ptr<ForwardPass> ChronosBolt::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<BoltPass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_chronos_bolt(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<ChronosBolt>(dynamic_cast<const ChronosBoltSpec&>(spec), weights);
}

}  // namespace ainode

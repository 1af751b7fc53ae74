// Sundial: samples of the future, which past one pass all go on from their median.

#include <optional>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/units.h"
#include "ainode/worker/backends/upload.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/noise.h"
#include "ainode/worker/models/residual_block.h"
#include "ainode/worker/models/scaling.h"
#include "ainode/worker/models/timer/decoder.h"
#include "ainode/worker/models/timer/flow_head.h"
namespace ainode {
namespace {

class SundialState final : public Continuation {
 public:
  SundialState(const SundialSpec& spec, const Request& request)
      : Continuation(spec, request.shape),
        spec_(spec),
        samples_(request.shape.samples),
        seed_(request.seed) {
    const std::vector<double> values = without_gaps(request.context);
    // The original adds 1e-5 to the deviation, which would swamp a series of small numbers.
    if (request.revin) scaling_ = scaling_of(values, /*constant_deviation=*/0);
    std::vector<float> scaled;
    scaled.reserve(values.size());
    for (const double value : values) scaled.push_back(scaling_.apply(value));
    prepare(scaled);
  }

  int64_t samples() const { return samples_; }

  // The next pass's. Over all passes it is [pass][sample][step] of the seed's sequence.
  void append_noise(std::vector<float>& noise) const {
    for (int64_t i = 0; i < samples_ * spec_.steps_per_pass; ++i) {
      noise.push_back(normal_noise(seed_, samples_ * steps_done() + i));
    }
  }

  // Takes [sample][step].
  void advance(std::span<const float> outputs) {
    const int64_t length = spec_.steps_per_pass;
    for (int64_t sample = 0; sample < samples_; ++sample) {
      std::ranges::transform(outputs.subspan(sample * length, steps_in_pass()),
                             steps_to_come(sample).begin(),
                             [&](float output) { return scaling_.restore(output); });
    }
    add_steps_done(steps_in_pass());
    if (finished()) return;
    std::vector<float> medians(length);
    std::vector<float> values(samples_);
    for (int64_t step = 0; step < length; ++step) {
      for (int64_t sample = 0; sample < samples_; ++sample)
        values[sample] = outputs[sample * length + step];
      const auto lower_middle = values.begin() + (samples_ - 1) / 2;
      std::ranges::nth_element(values, lower_middle,
                               [](float a, float b) { return std::strong_order(a, b) < 0; });
      medians[step] = *lower_middle;
    }
    prepare(medians);
  }

 private:
  // A token is its values, then a 1 for each that is not padding.
  void prepare(std::span<const float> values) {
    const int64_t patch = spec_.patch_length;
    const int64_t tokens = divide_up(std::ssize(values), patch);
    std::vector<float> features(2 * patch * tokens);
    int64_t place = patch * tokens - std::ssize(values);
    for (const float value : values) {
      const int64_t feature = place / patch * 2 * patch + place % patch;
      features[feature] = value;
      features[feature + patch] = 1;
      ++place;
    }
    feed(std::move(features), tokens);
  }

  const SundialSpec& spec_;
  int64_t samples_;
  uint64_t seed_;
  Scaling scaling_;
};

struct Sundial final : Model {
  Sundial(const SundialSpec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        head(spec, weights),
        embedding(weights, "model.embed_layer", Activation::kSilu),
        decoder(spec, weights, Decoder::NormPlacement::kBefore) {}

  // The head's stages count, so that it too can yield or be cancelled.
  int64_t layer_count() const override { return spec.layers + head.stages(); }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<SundialState>(spec, request);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const SundialSpec& spec;
  const Backend& backend;
  // First, since it has the largest tensor, which is held twice while it loads.
  FlowHead head;
  ResidualBlock embedding;
  Decoder decoder;
};

class SundialPass final : public ForwardPass {
 public:
  SundialPass(const Sundial& model, std::span<RequestState* const> requests)
      : model_(model),
        pass_(std::make_unique<Decoder::Pass>(
            model.decoder, requests,
            model.embedding(features_of(requests, 2 * model.spec.patch_length, model.backend)))) {
    requests_.reserve(requests.size());
    for (RequestState* request : requests) requests_.push_back(static_cast<SundialState*>(request));
  }

  void run_layer(int64_t number) override {
    const int64_t stage = number - model_.spec.layers;
    if (stage == 0) begin_flow();
    stage < 0 ? pass_->run_layer(number) : model_.head.run_stage(stage, flow_);
  }

  PendingOutput run_head() override {
    return {
        model_.backend.to_host(flow_.samples),
        [requests = requests_, each = model_.spec.steps_per_pass](std::span<const float> outputs) {
          for (SundialState* request : requests) {
            request->advance(outputs.first(request->samples() * each));
            outputs = outputs.subspan(request->samples() * each);
          }
        }};
  }

 private:
  void begin_flow() {
    const at::Tensor summaries = std::exchange(pass_, nullptr)->summaries();
    std::vector<int64_t> owners;
    std::vector<float> noise;
    for (int64_t i = 0; i < std::ssize(requests_); ++i) {
      owners.insert(owners.end(), requests_[i]->samples(), i);
      requests_[i]->append_noise(noise);
    }
    flow_ = model_.head.begin(summaries, upload(model_.backend, owners),
                              upload(model_.backend, noise).view({std::ssize(owners), -1}));
  }

  const Sundial& model_;
  std::vector<SundialState*> requests_;
  std::unique_ptr<Decoder::Pass> pass_;
  FlowHead::Flow flow_;
};

std::unique_ptr<ForwardPass> Sundial::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<SundialPass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_sundial(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<Sundial>(dynamic_cast<const SundialSpec&>(spec), weights);
}

}  // namespace ainode

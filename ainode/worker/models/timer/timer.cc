// Timer: a point forecast, each pass scaled by the values that it reads.

#include "ainode/common/base/gaps.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/scaling.h"
#include "ainode/worker/models/timer/decoder.h"

namespace ainode {
namespace {

class TimerState final : public Continuation {
 public:
  TimerState(const TimerSpec& spec, const Request& request)
      : Continuation(spec, request.shape), patch_length_(spec.patch_length), revin_(request.revin) {
    std::vector<double> values = without_gaps(request.context);
    const int64_t lacking = std::max<int64_t>(patch_length_ - std::ssize(values), 0);
    values.insert(values.begin(), lacking, double{values.front()});
    prepare(std::span(values).subspan(values.size() % patch_length_));
  }

  void advance(std::span<const float> outputs) {
    std::vector<double> values;
    values.reserve(outputs.size());
    for (const float output : outputs) values.push_back(scaling_.restore(output));
    std::copy_n(values.begin(), steps_in_pass(), steps_to_come(0).begin());
    add_steps_done(steps_in_pass());
    if (!finished()) prepare(values);
  }

 private:
  void prepare(std::span<const double> values) {
    if (revin_) {
      scaling_ = scaling_of(values, /*constant_deviation=*/0);
      // The sample's deviation, not the population's.
      const auto count = static_cast<double>(values.size());
      scaling_.deviation *= std::sqrt(count / (count - 1));
    }
    std::vector<float> features;
    features.reserve(values.size());
    for (const double value : values) features.push_back(scaling_.apply(value));
    feed(std::move(features), std::ssize(values) / patch_length_);
  }

  int64_t patch_length_;
  bool revin_;
  Scaling scaling_;
};

struct Timer final : Model {
  Timer(const TimerSpec& model_spec, const Weights& weights)
      : spec(model_spec),
        backend(weights.backend()),
        embedding(weights.linear("model.embed_layer.emb")),
        decoder(spec, weights, Decoder::NormPlacement::kAfter),
        head(weights.linear("lm_heads.0")) {}

  int64_t layer_count() const override { return spec.layers; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<TimerState>(spec, request);
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override;

  const TimerSpec& spec;
  const Backend& backend;
  std::unique_ptr<Linear> embedding;
  Decoder decoder;
  std::unique_ptr<Linear> head;
};

class TimerPass final : public ForwardPass {
 public:
  TimerPass(const Timer& model, std::span<RequestState* const> requests)
      : model_(model),
        requests_(requests.begin(), requests.end()),
        pass_(model.decoder, requests,
              model.embedding->apply(features_of(requests, model.spec.patch_length, model.backend),
                                     Activation::kNone)) {}

  void run_layer(int64_t number) override { pass_.run_layer(number); }

  PendingOutput run_head() override {
    return {
        model_.backend.to_host(model_.head->apply(pass_.summaries(), Activation::kNone)),
        [requests = requests_, each = model_.spec.steps_per_pass](std::span<const float> outputs) {
          for (RequestState* request : requests) {
            static_cast<TimerState*>(request)->advance(outputs.first(each));
            outputs = outputs.subspan(each);
          }
        }};
  }

 private:
  const Timer& model_;
  const std::vector<RequestState*> requests_;
  Decoder::Pass pass_;
};

std::unique_ptr<ForwardPass> Timer::embed(std::span<RequestState* const> requests) const {
  return std::make_unique<TimerPass>(*this, requests);
}

}  // namespace

std::unique_ptr<Model> load_timer(const ModelSpec& spec, const Weights& weights) {
  return std::make_unique<Timer>(dynamic_cast<const TimerSpec&>(spec), weights);
}

}  // namespace ainode

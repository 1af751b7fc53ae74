#include "ainode/worker/warm_up.h"

#include <random>

#include "ainode/common/base/clock.h"

namespace ainode {
namespace {

// Shapes stop growing once a batch takes this long, which keeps the whole to a second or two.
constexpr double kLongBatchSeconds = 0.1;
// A classical fit runs at full speed in a far shorter batch.
constexpr double kLongFitSeconds = 0.01;

Request made_up_request(const RequestShape& shape) {
  Request request{.shape = shape};
  std::minstd_rand random(shape.context_length);
  std::normal_distribution<double> noise;
  double walk = 0;
  for (int64_t i = 0; i < shape.rows * shape.context_length; ++i) {
    // A noisy walk, since a classical model finds a clean pattern too quickly.
    walk += noise(random);
    request.context.push_back(1000 + walk + noise(random));
  }
  if (shape.rows > shape.targets) request.future.assign(shape.rows * shape.horizon, 0);
  return request;
}

class Prober {
 public:
  Prober(const ModelSpec& spec, Engine& engine, const std::function<int64_t()>& limit_bytes,
         const std::function<double()>& paused_seconds)
      : spec_(spec), engine_(engine), limit_bytes_(limit_bytes), paused_seconds_(paused_seconds) {}

  // Adds a sample of the first pass of these. False if a larger batch should not be tried.
  bool measure(const std::vector<RequestShape>& shapes, std::vector<BatchSample>& samples) {
    message::Batch batch;
    PassSize size;
    for (const RequestShape& shape : shapes) {
      batch.starting.push_back({batch.starting.size(), made_up_request(shape)});
      size = size + spec_.work(shape).first_pass;
    }
    return run(std::move(batch), size, samples);
  }

  // Of the second pass, which is the last.
  void measure_later(int64_t context_length, WarmUpSamples& samples) {
    const RequestShape shape{.context_length = context_length, .horizon = spec_.steps_per_pass + 1};
    const PassSize size = spec_.work(shape).later_pass;
    if (size.cached_tokens == 0) return;
    const size_t before = samples.others.size();
    measure({shape}, samples.others);
    if (samples.others.size() > before) run({.kept = {0}, .continuing = {0}}, size, samples.cached);
  }

  double tokens_per_second() const { return tokens_per_second_; }

 private:
  bool run(message::Batch batch, const PassSize& size, std::vector<BatchSample>& samples) {
    const int64_t limit_bytes = limit_bytes_();
    const double paused_before = paused_seconds_();
    const Clock::time_point start = Clock::now();
    const message::BatchDone done = engine_.run(std::move(batch), limit_bytes);
    if (done.outcome != message::BatchOutcome::kDone) return false;
    const double seconds = seconds_since(start) - (paused_seconds_() - paused_before);
    tokens_per_second_ = std::max(tokens_per_second_, static_cast<double>(size.effort()) / seconds);
    samples.push_back({size, done.batch_bytes});
    return !engine_.link().any(seconds >=
                               (spec_.is_fitted ? kLongFitSeconds : kLongBatchSeconds)) &&
           2 * size.effort() <= kMostBatchTokens;
  }

  const ModelSpec& spec_;
  Engine& engine_;
  const std::function<int64_t()>& limit_bytes_;
  const std::function<double()>& paused_seconds_;
  double tokens_per_second_ = 0;
};

}  // namespace

std::optional<WarmUp> warm_up(const ModelSpec& spec, Engine& engine,
                              const std::function<int64_t()>& limit_bytes,
                              const std::function<double()>& paused_seconds) {
  Prober prober(spec, engine, limit_bytes, paused_seconds);
  const auto patches = [&](int64_t count, int64_t rows = 1) {
    return RequestShape{.rows = rows,
                        .context_length = std::min(count * spec.patch_length, spec.context_limit),
                        .horizon = 1};
  };

  WarmUpSamples samples;
  // Ever more series, for the rate of a full batch.
  const auto measure_rate = [&](int64_t count) {
    while (prober.measure(std::vector(count, patches(32)), samples.others)) count *= 2;
  };
  // A fit's memory is all in its Work, so only the speed is left to measure.
  if (spec.is_fitted) {
    measure_rate(2 * engine.model().parallel_requests());
    return WarmUp{{}, prober.tokens_per_second()};
  }

  for (const int64_t count : {1, 2, 16, 24})
    prober.measure(std::vector(count, patches(1)), samples.tiny);
  if (samples.tiny.empty()) return std::nullopt;
  // Up to 64 patches they run whatever they take, since the fit needs them.
  for (const int64_t count : {2, 4, 8}) prober.measure({patches(count)}, samples.growing);
  for (int64_t count = 32;; count *= 2) {
    const bool may_grow = prober.measure({patches(count)}, samples.growing);
    if (patches(count).context_length == spec.context_limit || (!may_grow && count > 32)) break;
  }

  // Shapes that may cost more for each token: mostly horizon, covariates, and short or unequal
  // series.
  prober.measure({patches(2), patches(3), patches(5)}, samples.others);
  prober.measure({patches(1), patches(1), patches(1), patches(6)}, samples.others);
  // Lengths that a backend may pad to the longest: 16 to 19 tokens, with those after the context.
  const auto tokens_of = [&](int64_t count) { return spec.work(patches(count)).first_pass.tokens; };
  const int64_t further = tokens_of(1) / std::max<int64_t>(tokens_of(2) - tokens_of(1), 1) - 1;
  std::vector padded(6, patches(16 - further));
  padded.push_back(patches(19 - further));
  prober.measure(padded, samples.others);
  const RequestShape far{.context_length = 1, .horizon = spec.steps_per_pass};
  const size_t before_far = samples.others.size();
  prober.measure({far}, samples.others);
  // If the head has a row for each output patch, it is this shape that shows what a row takes.
  if (samples.others.size() > before_far &&
      spec.work(far).first_pass.rows > spec.work(patches(1)).first_pass.rows) {
    samples.others.insert(samples.others.end(), samples.tiny.begin(), samples.tiny.end());
    samples.tiny = {samples.others[before_far]};
  }
  if (spec.takes_covariates) {
    for (const int64_t count : {1, 8}) prober.measure({patches(count, 3)}, samples.others);
  }
  // A head of many rows hides what a short cache takes.
  const int64_t most_cached = std::max<int64_t>(24, 6 * spec.work(patches(1)).first_pass.rows);
  for (int64_t count = 12; count <= most_cached; count *= 2) {
    prober.measure_later(patches(count).context_length, samples);
  }
  measure_rate(4);

  return WarmUp{fit_batch_cost(samples), prober.tokens_per_second()};
}

}  // namespace ainode

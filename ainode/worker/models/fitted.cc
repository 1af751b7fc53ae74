#include "ainode/worker/models/fitted.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>

#include "ainode/forecasting/classical/classical.h"

namespace ainode {
namespace {

// A pass has this many parts, between which it can be cancelled.
constexpr int64_t kParts = 32;

class Fit final : public RequestState {
 public:
  Fit(const ModelSpec& spec, Request request)
      : RequestState(spec, request.shape), method_(spec.family), request_(std::move(request)) {}

  void run() {
    result_ = classical::forecast(method_, request_.context, request_.shape.season, horizon());
  }
  void deliver() {
    std::ranges::copy(result_.centres, steps_to_come(0).begin());
    std::ranges::copy(result_.deviations, steps_to_come(1).begin());
    add_steps_done(horizon());
  }

 private:
  std::string_view method_;
  Request request_;
  NormalForecast result_;
};

// The results are doubles, and on the host already.
struct NoDownload final : Download {
  bool has_arrived() const override { return true; }
  std::span<const float> wait() const override { return {}; }
};

class FitPass final : public ForwardPass {
 public:
  explicit FitPass(std::span<RequestState* const> requests) {
    fits_.reserve(requests.size());
    for (RequestState* request : requests) fits_.push_back(static_cast<Fit*>(request));
  }

  void run_layer(int64_t part) override {
    // Threads wait for each other at a part's end, so each gets several fits.
    const int64_t threads = at::get_num_threads();
    const int64_t each = std::max(std::ssize(fits_) / kParts + 1, 4 * threads);
    const int64_t end = std::min(std::ssize(fits_), (part + 1) * each);
    std::atomic<int64_t> next = part * each;
    at::parallel_for(0, std::min(threads, end - next), 1, [&](int64_t /*begin*/, int64_t /*end*/) {
      for (int64_t i = next++; i < end; i = next++) fits_[i]->run();
    });
  }

  PendingOutput run_head() override {
    return {std::make_unique<NoDownload>(), [fits = fits_](std::span<const float> /*none*/) {
              for (Fit* fit : fits) fit->deliver();
            }};
  }

 private:
  std::vector<Fit*> fits_;
};

class FittedModel final : public Model {
 public:
  explicit FittedModel(const ModelSpec& spec) : spec_(spec) {}

  int64_t layer_count() const override { return kParts; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Fit>(spec_, std::move(request));
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override {
    return std::make_unique<FitPass>(requests);
  }

 private:
  const ModelSpec& spec_;
};

}  // namespace

std::unique_ptr<Model> make_fitted_model(const ModelSpec& spec) {
  return std::make_unique<FittedModel>(spec);
}

}  // namespace ainode

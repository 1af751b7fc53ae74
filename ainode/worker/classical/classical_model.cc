#include "ainode/worker/classical/classical_model.h"

#include <algorithm>
#include <atomic>

#include "ainode/common/base/clock.h"
#include "ainode/common/model_info/classical.h"
#include "ainode/forecasting/classical/classical.h"
#include "ainode/worker/classical/thread_team.h"

namespace ainode {
namespace {

// A batch is fitted in parts, which stand in for layers: it can be cancelled between them.
constexpr int64_t kParts = 32;
// Threads wait for each other at the end of a part, so a part goes on for at least this long, and
// an ordinary batch is a single part.
constexpr double kLeastPartSeconds = 0.1;

class Fit final : public RequestState {
 public:
  Fit(const ModelSpec& spec, Request request)
      : RequestState(spec, request.shape), request_(std::move(request)) {}

  void run() {
    result_ = classical::forecast(ClassicalSpec::kMethods.at(request_.method).name,
                                  request_.context, request_.shape.season, horizon());
  }
  void deliver() {
    std::ranges::copy(result_.centres, steps_to_come(0).begin());
    std::ranges::copy(result_.deviations, steps_to_come(1).begin());
    add_steps_done(horizon());
  }

 private:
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
  FitPass(ThreadTeam& team, std::span<RequestState* const> requests) : team_(team) {
    fits_.reserve(requests.size());
    for (RequestState* request : requests) fits_.push_back(static_cast<Fit*>(request));
  }

  void run_layer(int64_t part) override {
    const int64_t count = std::ssize(fits_);
    if (next_ >= count) return;
    const int64_t least_end = std::max(count * (part + 1) / kParts, next_ + team_.size());
    const Clock::time_point start = Clock::now();
    const auto fit_some = [&] {
      while (next_ < least_end || seconds_since(start) < kLeastPartSeconds) {
        const int64_t taken = next_++;
        if (taken >= count) return;
        fits_[taken]->run();
      }
    };
    count == 1 ? fit_some() : team_.run(fit_some);
  }

  PendingOutput run_head() override {
    return {std::make_unique<NoDownload>(), [fits = fits_](std::span<const float> /*none*/) {
              for (Fit* fit : fits) fit->deliver();
            }};
  }

 private:
  ThreadTeam& team_;
  std::vector<Fit*> fits_;
  // The first fit that no thread has taken.
  std::atomic<int64_t> next_ = 0;
};

class ClassicalModel final : public Model {
 public:
  ClassicalModel(const ModelSpec& spec, int threads) : spec_(spec), team_(threads) {}

  int64_t layer_count() const override { return kParts; }
  int64_t parallel_requests() const override { return team_.size(); }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Fit>(spec_, std::move(request));
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override {
    return std::make_unique<FitPass>(team_, requests);
  }

 private:
  const ModelSpec& spec_;
  mutable ThreadTeam team_;
};

}  // namespace

std::unique_ptr<Model> make_classical_model(const ModelSpec& spec, int threads) {
  return std::make_unique<ClassicalModel>(spec, threads);
}

}  // namespace ainode

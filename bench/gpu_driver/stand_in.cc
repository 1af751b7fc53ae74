// A worker that answers at once, to measure how fast the node can feed one. It has the real main
// loop and channel, reads every value, and returns all the quantiles that its model's config lists.
// Only the model is missing: the forecast is the history's last values, with a band around them.
// With STAND_IN_MICROSECONDS, each series keeps an imagined device busy for that long.

#include <algorithm>
#include <numeric>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "ainode/worker/models/families.h"
#include "ainode/worker/worker.h"

namespace ainode {
namespace {

class NoMemory final : public DeviceMemory {
 public:
  int64_t live_bytes() const override { return 0; }
  int64_t take_peak_bytes() override { return kMiB; }
  void set_limit_bytes(int64_t /*limit*/, int64_t /*host_bytes*/) override {}
  void begin_batches() override {}
  void synchronize() override {}
  int64_t measure_overhead_bytes() override { return 0; }
  void stand_aside(const std::function<void()>& wait) override { wait(); }
  int64_t margin_bytes(int64_t /*budget_bytes*/) const override { return 0; }
  int64_t held_bytes() const override { return 0; }
  int64_t most_held_bytes() const override { return 0; }
};

class Echo final : public RequestState {
 public:
  Echo(const ModelSpec& spec, Request request)
      : RequestState(spec, request.shape), spec_(spec), request_(std::move(request)) {}

  void advance() {
    const std::vector<double>& history = request_.context;
    const double mean =
        std::reduce(history.begin(), history.end()) / static_cast<double>(history.size());
    const auto steps =
        static_cast<size_t>(std::min(horizon() - steps_done(), spec_.steps_per_pass));
    const std::span<const double> last = std::span(history).last(std::min(steps, history.size()));
    for (size_t level = 0; level < spec_.levels.size(); ++level) {
      const double offset = (spec_.levels[level] - 0.5) * mean / 4;
      std::ranges::transform(last, steps_to_come(level).begin(),
                             [=](double value) { return value + offset; });
    }
    add_steps_done(steps);
  }

 private:
  const ModelSpec& spec_;
  Request request_;
};

struct ImaginedDownload final : Download {
  explicit ImaginedDownload(int64_t series) {
    static const std::chrono::microseconds kEach(
        std::stoi(environment("STAND_IN_MICROSECONDS").value_or("0")));
    static Clock::time_point busy_until;
    arrival = busy_until = std::max(busy_until, Clock::now()) + series * kEach;
  }
  bool has_arrived() const override { return Clock::now() >= arrival; }
  std::span<const float> wait() const override {
    std::this_thread::sleep_until(arrival);
    return {};
  }

  Clock::time_point arrival;
};

struct EchoPass final : ForwardPass {
  explicit EchoPass(std::span<RequestState* const> all) : requests(all.begin(), all.end()) {}
  void run_layer(int64_t /*layer*/) override {}
  PendingOutput run_head() override {
    return {std::make_unique<ImaginedDownload>(std::ssize(requests)),
            [all = requests](std::span<const float>) {
              for (RequestState* request : all) static_cast<Echo*>(request)->advance();
            }};
  }

  std::vector<RequestState*> requests;
};

struct EchoModel final : Model {
  explicit EchoModel(const ModelSpec& model_spec) : spec(model_spec) {}
  int64_t layer_count() const override { return 1; }
  std::unique_ptr<RequestState> begin(Request request) const override {
    return std::make_unique<Echo>(spec, std::move(request));
  }
  std::unique_ptr<ForwardPass> embed(std::span<RequestState* const> requests) const override {
    return std::make_unique<EchoPass>(requests);
  }

  const ModelSpec& spec;
};

WorkerSetup set_up(const message::Load& load, int /*threads*/) {
  static NoMemory memory;
  keep_freed_memory();
  const std::shared_ptr<const ModelSpec> spec = read_model_spec(load.folder);
  return {memory, spec, [=](const std::function<void()>& /*on_progress*/, RankLink& /*link*/) {
            return std::make_unique<EchoModel>(*spec);
          }};
}

}  // namespace
}  // namespace ainode

int main(int /*argc*/, char** argv) { ainode::run_worker(argv[0], ainode::set_up); }

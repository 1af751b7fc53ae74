#include "ainode/node/pool/weights_check.h"

namespace ainode {

void WeightsCheck::run(PoolEnvironment& environment,
                       std::function<void(const Verdict&)> on_verdict) {
  on_verdict_ = std::make_shared<decltype(on_verdict)>(std::move(on_verdict));
  thread_ = std::jthread(
      [this, &environment, callback = std::weak_ptr(on_verdict_)](const std::stop_token& stop) {
        const Verdict verdict{files_->find_damage(stop), files_->stamp() != stamp_};
        environment.post([callback, verdict] {
          if (const auto wanted = callback.lock()) (*wanted)(verdict);
        });
      });
}

}  // namespace ainode

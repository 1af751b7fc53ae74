#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "ainode/node/pool/worker_process.h"

namespace ainode {

// The real processes behind a WorkerHandle: one, or for a split model a rank on each device. All
// ranks get the same messages, and their answers are merged into one.
class WorkerGroup final : public WorkerHandle {
 public:
  // Each rank is sent `load`, with its own device filled in.
  WorkerGroup(EventLoop& loop, const WorkerOptions& options,
              const std::vector<const DeviceOptions*>& devices, message::Load load,
              WorkerCallbacks callbacks);

  std::vector<int32_t> pids() const override;
  bool is_stalled() const override;
  void send(const message::Message& message) override;
  void request_cancel(int64_t place) override;
  bool end() override;

 private:
  struct Rank {
    std::unique_ptr<WorkerProcess> process;
    // Its answers to messages that some other rank has not answered yet.
    std::deque<message::Message> answers;
  };

  void on_answer(size_t rank, message::Message answer);

  WorkerCallbacks callbacks_;
  std::vector<Rank> ranks_;
};

}  // namespace ainode

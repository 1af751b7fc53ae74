#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "ainode/node/pool/worker_process.h"

namespace ainode {

// One life of a pool's workers: one, or for a split model a rank on each device. They get the same
// messages, and answer as one. Any callback may end or destroy it.
class WorkerGroup {
 public:
  // Each rank is sent `load`, with its own device filled in.
  WorkerGroup(EventLoop& loop, const WorkerOptions& options,
              const std::vector<const DeviceOptions*>& devices, message::Load load,
              WorkerProcess::Callbacks callbacks);

  std::vector<int32_t> pids() const;
  bool is_stalled() const;
  void send(const message::Message& message) const;
  void request_cancel(int64_t place) const;
  // Kills them, after which nothing is called back. Returns whether all are gone.
  bool end() const;

 private:
  struct Rank {
    std::unique_ptr<WorkerProcess> process;
    // Those that another rank has yet to give.
    std::deque<message::Message> answers;
  };

  void on_answer(size_t rank, message::Message answer);

  WorkerProcess::Callbacks callbacks_;
  std::vector<Rank> ranks_;
};

}  // namespace ainode

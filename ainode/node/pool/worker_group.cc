#include "ainode/node/pool/worker_group.h"

#include <algorithm>

#include "ainode/common/channel/rank_link.h"

namespace ainode {
namespace {

// Merges one more rank's answer into `all`. False if the two ranks disagree.
bool merge(message::Message& all, const message::Message& other) {
  if (all.index() != other.index()) return false;
  if (auto* ready = std::get_if<message::Ready>(&all)) {
    const auto& peer = std::get<message::Ready>(other);
    *ready = {worse_of(ready->profile, peer.profile), std::max(ready->peak_bytes, peer.peak_bytes),
              ready->note.empty() ? peer.note : ready->note};
  } else if (auto* done = std::get_if<message::BatchDone>(&all)) {
    const auto& peer = std::get<message::BatchDone>(other);
    done->batch_bytes = std::max(done->batch_bytes, peer.batch_bytes);
    done->peak_bytes = std::max(done->peak_bytes, peer.peak_bytes);
    // It says what a device need no longer keep free.
    done->held_bytes = std::min(done->held_bytes, peer.held_bytes);
    return done->outcome == peer.outcome && done->finished.size() == peer.finished.size();
  }
  return true;
}

}  // namespace

WorkerGroup::WorkerGroup(EventLoop& loop, const WorkerOptions& options,
                         const std::vector<const DeviceOptions*>& devices, message::Load load,
                         WorkerCallbacks callbacks)
    : callbacks_(std::move(callbacks)) {
  load.ranks = std::ssize(devices);
  const Fd link = load.ranks > 1 ? RankLink::create_segment(load.ranks) : Fd();
  for (const DeviceOptions* device : devices) {
    const size_t rank = ranks_.size();
    WorkerCallbacks own = callbacks_;
    own.on_answer = [this, rank](message::Message answer) { on_answer(rank, std::move(answer)); };
    if (load.ranks > 1) {
      own.on_lost = [on_lost = own.on_lost, device](const std::string& cause, Death death) {
        on_lost(formatted("{} on {}", cause, device->name), death);
      };
    }
    ranks_.emplace_back().process = std::make_unique<WorkerProcess>(
        loop, options, *device, /*is_classical=*/load.folder.empty(), link, std::move(own));
    load.rank = static_cast<int64_t>(rank);
    load.cores = device->cores;
    load.is_gpu = device->is_gpu();
    ranks_.back().process->send(load);
  }
}

std::vector<int32_t> WorkerGroup::pids() const {
  std::vector<int32_t> all;
  all.reserve(ranks_.size());
  for (const Rank& rank : ranks_) all.push_back(rank.process->pid());
  return all;
}

bool WorkerGroup::is_stalled() const {
  return std::ranges::any_of(ranks_, [](const Rank& rank) { return rank.process->is_stalled(); });
}

void WorkerGroup::send(const message::Message& message) {
  for (const Rank& rank : ranks_) rank.process->send(message);
}

void WorkerGroup::request_cancel(int64_t place) {
  // A rank that has answered already has no such batch.
  for (const Rank& rank : ranks_) {
    if (rank.answers.empty()) rank.process->request_cancel(place);
  }
}

bool WorkerGroup::end() {
  bool are_gone = true;
  for (const Rank& rank : ranks_) are_gone = rank.process->end().has_value() && are_gone;
  return are_gone;
}

// The callbacks are copied, since a call may destroy this object.
void WorkerGroup::on_answer(size_t rank, message::Message answer) {
  // The other ranks may be waiting for this one.
  if (std::holds_alternative<message::Refused>(answer)) {
    std::function(callbacks_.on_answer)(std::move(answer));
    return;
  }
  ranks_[rank].answers.push_back(std::move(answer));
  if (std::ranges::any_of(ranks_, [](const Rank& each) { return each.answers.empty(); })) return;

  message::Message all = std::move(ranks_.front().answers.front());
  bool agree = true;
  for (Rank& each : ranks_) {
    agree = agree && (&each == &ranks_.front() || merge(all, each.answers.front()));
    each.answers.pop_front();
  }
  if (agree) {
    std::function(callbacks_.on_answer)(std::move(all));
  } else {
    std::function(callbacks_.on_lost)("ranks that disagree", Death::kCrashed);
  }
}

}  // namespace ainode

#include "ainode/jobs/job_work.h"

#include <algorithm>

namespace ainode {
namespace {

// Enough queued to keep several pools busy, and little enough that many jobs share the node's room.
constexpr int64_t kRoomBytes = 16 * kMiB;
constexpr int64_t kReplyBytes = 4 * kMiB;

}  // namespace

JobWork::JobWork(const JobSettings& settings, const CatalogueEntry& model,
                 std::shared_ptr<const ModelSpec> spec, Room& node_room)
    : plan_(settings, model, std::move(spec)),
      node_room_(node_room),
      series_room_(kRoomBytes),
      request_room_(kRoomBytes) {}

int64_t JobWork::credit() const {
  constexpr int64_t kGuessedSeriesBytes = 64 * kKiB;
  // A job that holds nothing may always go on, or others could keep it out for good.
  const int64_t free_bytes =
      std::max<int64_t>(std::min(series_room_.free_bytes(), node_room_.free_bytes()),
                        series_room_.held_bytes() == 0 ? 1 : 0);
  return divide_up(free_bytes, accepted_ == 0 ? kGuessedSeriesBytes : accepted_bytes_ / accepted_);
}

void JobWork::accept(const Series& series, int64_t index) {
  const SeriesTask& task = open_.emplace(index, Open{{plan_, series, index}}).first->second.task;
  ++accepted_;
  accepted_bytes_ += task.size_bytes();
  if (task.has_window_to_start()) with_windows_to_start_.push_back(index);
  update(index);
}

bool JobWork::can_start_window() const {
  return !with_windows_to_start_.empty() &&
         (requests_.empty() || std::min(request_room_.free_bytes(), node_room_.free_bytes()) > 0);
}

void JobWork::start_windows(Clock::time_point deadline, std::vector<NumberedRequest>& requests) {
  while (can_start_window() && Clock::now() < deadline) {
    const int64_t index = with_windows_to_start_.front();
    SeriesTask& task = open_.at(index).task;
    if (std::optional<NumberedRequest> next = task.start_window()) {
      const int64_t bytes = kKiB + plan_.request_bytes(next->request);
      requests_.emplace(next_request_, Asked{index, next->number, hold(request_room_, bytes)});
      requests.push_back({next_request_++, std::move(next->request)});
    }
    if (task.has_window_to_start()) continue;
    with_windows_to_start_.pop_front();
    update(index);
  }
}

void JobWork::finish(const Answer& answer) {
  const auto found = requests_.find(answer.number);
  if (found == requests_.end()) return;
  if (answer.kind == Answer::Kind::kPartial) {
    const int64_t index = found->second.index;
    if (auto partial = open_.at(index).task.partial_result(answer.prediction))
      partials_[index] = std::move(*partial);
    return;
  }
  const Asked asked = std::move(requests_.extract(found).mapped());
  open_.at(asked.index).task.finish_window(asked.window, answer);
  update(asked.index);
}

void JobWork::update(int64_t index) {
  Open& open = open_.at(index);
  if (!open.task.is_finished()) {
    open.holds = hold(series_room_, open.task.size_bytes());
    return;
  }
  add_result(open.task.take_result());
}

void JobWork::add_result(SeriesResult result) {
  open_.erase(result.index);
  partials_.erase(result.index);
  Holds holds = hold(series_room_, kKiB + result.size_bytes());
  results_.push_back({std::move(result), std::move(holds)});
}

void JobWork::stop() {
  requests_.clear();
  with_windows_to_start_.clear();
  while (!open_.empty()) {
    add_result({{.status = SeriesStatus::kStopped, .message = "the client stopped the job"},
                open_.begin()->first});
  }
}

std::vector<SeriesResult> JobWork::take_partials() {
  std::vector<SeriesResult> taken;
  for (int64_t bytes = 0; bytes < kReplyBytes && !partials_.empty();
       bytes += taken.back().size_bytes()) {
    taken.push_back(std::move(partials_.extract(partials_.begin()).mapped()));
  }
  return taken;
}

std::vector<SeriesResult> JobWork::first_results() const {
  std::vector<SeriesResult> results;
  int64_t bytes = 0;
  for (const Done& done : results_) {
    if (bytes >= kReplyBytes) break;
    bytes += done.result.size_bytes();
    results.push_back(done.result);
  }
  return results;
}

}  // namespace ainode

#include "ainode/node/jobs/job_work.h"

#include <algorithm>

namespace ainode {
namespace {

// Enough queued to keep several pools busy, and little enough that many jobs share the node's room.
constexpr int64_t kRoomBytes = 16 * kMiB;
constexpr int64_t kReplyBytes = 4 * kMiB;

}  // namespace

JobWork::JobWork(const JobSettings& settings, const CatalogueEntry& model,
                 std::shared_ptr<const ModelSpec> spec, MemoryBudget& node_memory,
                 OnResult on_result)
    : plan_(settings, model, std::move(spec)),
      on_result_(std::move(on_result)),
      node_memory_(node_memory),
      place_(node_memory),
      series_room_(kRoomBytes),
      request_room_(kRoomBytes) {}

MemoryBudget::Claim JobWork::claim_for(const SeriesMemory& needed) const {
  const int64_t bytes =
      needed.held_bytes + std::max<int64_t>(needed.scratch_bytes - scratch_bytes_, 0);
  const int64_t own_bytes = series_room_.held_bytes() + request_room_.held_bytes();
  // A job's first series may be any light claim. Further ones are light up to a quarter of that in
  // all, so that a job of small series keeps moving while large ones queue, but cannot fill the
  // reserve.
  const int64_t light_bytes = node_memory_.light_bytes() / (own_bytes == 0 ? 1 : 4);
  return {bytes, own_bytes + bytes <= light_bytes};
}

bool JobWork::accept(const Series& series, int64_t index) {
  const SeriesMemory needed = plan_.memory_for(series.size_bytes()).value_or(SeriesMemory());
  next_ = needed;
  if (!has_own_room()) {
    place_.leave();
    return false;
  }
  // It covers the series until the holds below do.
  const MemoryBudget::Hold admission = place_.try_hold(claim_for(needed));
  if (!admission) return false;
  next_.reset();
  if (needed.scratch_bytes > scratch_bytes_) {
    scratch_bytes_ = needed.scratch_bytes;
    scratch_ = node_memory_.hold(scratch_bytes_);
  }
  const SeriesTask& task = open_.emplace(index, Open{{plan_, series, index}}).first->second.task;
  ++accepted_;
  accepted_bytes_ += task.size_bytes();
  if (task.has_window_to_start()) with_windows_to_start_.push_back(index);
  update(index);
  return true;
}

void JobWork::expect(int64_t series_bytes) {
  if (series_bytes > 0) next_ = plan_.memory_for(series_bytes).value_or(SeriesMemory());
}

bool JobWork::awaits_room() { return next_ && has_own_room() && credit() == 0; }

int64_t JobWork::credit() {
  constexpr int64_t kGuessedSeriesBytes = 64 * kKiB;
  const int64_t series_bytes = accepted_ == 0 ? kGuessedSeriesBytes : accepted_bytes_ / accepted_;
  int64_t free_bytes = 0;
  if (has_own_room())
    free_bytes = place_.ask(claim_for(next_.value_or(SeriesMemory{series_bytes})));
  if (!has_own_room() || !next_) place_.leave();
  // A client that has not said what comes next must get to offer it, or it would never be in line.
  if (!next_ && series_room_.held_bytes() == 0) free_bytes = std::max<int64_t>(free_bytes, 1);
  return divide_up(std::clamp<int64_t>(series_room_.free_bytes(), 0, free_bytes), series_bytes);
}

bool JobWork::can_start_window() const {
  // The scratch covers one request. Further ones leave the reserve to light claims.
  return !with_windows_to_start_.empty() &&
         (requests_.empty() || (request_room_.free_bytes() > 0 && node_memory_.has_room()));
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
  if (open_.empty()) {
    scratch_bytes_ = 0;
    scratch_.reset();
  }
  // The result of a backtest is ok whatever became of its windows.
  const bool has_failed_window =
      std::ranges::count(result.windows, SeriesStatus::kFailed, &Forecast::status) > 0;
  on_result_(has_failed_window ? SeriesStatus::kFailed : result.status);
  Holds holds = hold(series_room_, kKiB + result.size_bytes());
  results_.push_back({std::move(result), std::move(holds)});
}

void JobWork::stop() {
  next_.reset();
  place_.leave();
  requests_.clear();
  with_windows_to_start_.clear();
  while (!open_.empty()) {
    add_result({{.status = SeriesStatus::kStopped, .message = "the client stopped the job"},
                open_.begin()->first});
  }
}

std::vector<SeriesResult> JobWork::take_partials(const HasRoom& has_room) {
  std::vector<SeriesResult> taken;
  for (int64_t bytes = 0; bytes < kReplyBytes && !partials_.empty();
       bytes += taken.back().size_bytes()) {
    if (!has_room(partials_.begin()->second.size_bytes())) break;
    taken.push_back(std::move(partials_.extract(partials_.begin()).mapped()));
  }
  return taken;
}

std::vector<SeriesResult> JobWork::first_results(const HasRoom& has_room) const {
  std::vector<SeriesResult> results;
  int64_t bytes = 0;
  for (const Done& done : results_) {
    const int64_t result_bytes = done.result.size_bytes();
    if (bytes >= kReplyBytes || !has_room(result_bytes)) break;
    bytes += result_bytes;
    results.push_back(done.result);
  }
  return results;
}

}  // namespace ainode

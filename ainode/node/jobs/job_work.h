#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/memory_budget.h"
#include "ainode/node/jobs/series_task.h"

namespace ainode {

// A job's series from their acceptance until the client acknowledges their results, and the room
// that they take. Not thread-safe. Throws as SeriesTask does.
class JobWork {
 public:
  using OnResult = std::function<void(SeriesStatus)>;
  using HasRoom = std::function<bool(int64_t bytes)>;

  // The references outlive it. See ForecastPlan for `spec`.
  JobWork(const JobSettings& settings, const CatalogueEntry& model,
          std::shared_ptr<const ModelSpec> spec, MemoryBudget& node_memory, OnResult on_result);

  // False if there is no room for it yet. The job then waits in line for that room.
  bool accept(const Series& series, int64_t index);
  // The size of a series that the client has yet to send, or 0 if it is not known.
  void expect(int64_t series_bytes);
  // Whether the next series is waiting for other jobs to free memory.
  bool awaits_room();
  // About how many more series there is room for.
  int64_t credit();

  bool can_start_window() const;
  // Adds to `requests` while there is room, until `deadline`.
  void start_windows(Clock::time_point deadline, std::vector<NumberedRequest>& requests);
  bool awaits_answers() const { return !requests_.empty(); }
  void finish(const Answer& answer);

  // Every series that is not finished gets the status `stopped`. Later answers are ignored.
  void stop();

  int64_t finished() const { return accepted_ - std::ssize(open_); }
  bool has_results() const { return !results_.empty() || !partials_.empty(); }
  // The latest of each unfinished series, as many as make a reply.
  std::vector<SeriesResult> take_partials(const HasRoom& has_room);
  // The first of those not acknowledged, as many as make a reply.
  std::vector<SeriesResult> first_results(const HasRoom& has_room) const;
  void acknowledge_first() { results_.pop_front(); }

 private:
  struct Holds {
    MemoryBudget::Hold own;
    MemoryBudget::Hold node;
  };
  struct Open {
    SeriesTask task;
    Holds holds;
  };
  struct Asked {
    int64_t index = 0;
    int64_t window = 0;
    Holds holds;
  };
  struct Done {
    SeriesResult result;
    Holds holds;
  };

  Holds hold(MemoryBudget& room, int64_t bytes) {
    return {room.hold(bytes), node_memory_.hold(bytes)};
  }
  bool has_own_room() const { return series_room_.free_bytes() > 0; }
  MemoryBudget::Claim claim_for(const SeriesMemory& needed) const;
  // After any change to that series' task.
  void update(int64_t index);
  void add_result(SeriesResult result);

  const ForecastPlan plan_;
  const OnResult on_result_;
  MemoryBudget& node_memory_;
  MemoryBudget::Place place_;
  // Of the next series, once it has been offered or announced.
  std::optional<SeriesMemory> next_;
  // For the most demanding of the open series. The job works on one at a time.
  int64_t scratch_bytes_ = 0;
  MemoryBudget::Hold scratch_{nullptr, MemoryBudget::Release{0}};
  // Apart, so that waiting series cannot crowd out the requests that would finish them.
  MemoryBudget series_room_;
  MemoryBudget request_room_;

  std::map<int64_t, Open> open_;
  std::deque<int64_t> with_windows_to_start_;
  std::map<int64_t, Asked> requests_;
  std::deque<Done> results_;
  // By series. The room of its request covers each.
  std::map<int64_t, SeriesResult> partials_;
  int64_t next_request_ = 0;
  int64_t accepted_ = 0;
  int64_t accepted_bytes_ = 0;
};

}  // namespace ainode

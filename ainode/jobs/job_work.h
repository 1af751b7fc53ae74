#pragma once

#include <deque>
#include <map>
#include <vector>

#include "ainode/base/clock.h"
#include "ainode/base/room.h"
#include "ainode/jobs/series_task.h"

namespace ainode {

// A job's series from their acceptance until the client acknowledges their results, and the room
// that they take. Not thread-safe. Throws as SeriesTask does.
class JobWork {
 public:
  // `settings`, `model` and `node_room` outlive it. See ForecastPlan for `spec`.
  JobWork(const JobSettings& settings, const CatalogueEntry& model,
          std::shared_ptr<const ModelSpec> spec, Room& node_room);

  // About how many more series there is room for.
  int64_t credit() const;
  void accept(const Series& series, int64_t index);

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
  std::vector<SeriesResult> take_partials();
  // The first of those not acknowledged, as many as make a reply.
  std::vector<SeriesResult> first_results() const;
  void acknowledge_first() { results_.pop_front(); }

 private:
  struct Holds {
    Room::Hold own;
    Room::Hold node;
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

  Holds hold(Room& room, int64_t bytes) { return {room.hold(bytes), node_room_.hold(bytes)}; }
  // After any change to that series' task.
  void update(int64_t index);
  void add_result(SeriesResult result);

  const ForecastPlan plan_;
  Room& node_room_;
  // Apart, so that waiting series cannot crowd out the requests that would finish them.
  Room series_room_;
  Room request_room_;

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

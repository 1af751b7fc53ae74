#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/forecasting/series/history.h"
#include "ainode/node/operations/result.h"
#include "ainode/node/operations/rounds.h"
#include "ainode/node/operations/settings.h"

namespace ainode {

struct Member;

// One forecast of a member, from its end or from an earlier cut-off.
struct Window {
  // The rows, with the forecast's numbers if it has any.
  WindowResult take_result();
  // What the forecast reads. Throws a SeriesError if there is no grid to be had.
  RegularSeries history(Duplicates duplicates) const;

  Member* member = nullptr;
  // A slot of the member's whole history.
  std::optional<int64_t> cutoff;
  // It is there for the other members' windows to learn from, and gets no result.
  bool only_informs = false;
  // Its failure is no fault of the series, so it does not end a job under on_error 'fail'.
  bool may_fail = false;
  // If set, this gives its history, and `cutoff` is not used.
  std::function<RegularSeries()> cut;
  // For each covariate that is known in advance, and then the holidays: whether the model is to
  // read its baseline over the horizon. Empty for none.
  std::vector<bool> at_baseline;
  // Empty until it is made, or if `result` says why it could not be.
  Forecast forecast;
  // What the forecast keeps to, should it be changed further.
  Bounds bounds;
  bool never_falls = false;
  bool has_counts = false;
  // The steps on its member's closed weekdays.
  std::vector<int64_t> closed_steps;
  // A model failed on it, and the others or a fallback stood in.
  bool has_lost_a_model = false;
  WindowResult result;
};

// One series of a group. Under `value_cols`, each target of a series is a member of its own.
struct Member {
  // Names it in errors.
  std::string key;
  // In a hierarchy, those on which it is 0 because only other series are open.
  Weekdays closed_weekdays = 0;
  // Null if its rows are refused, or are no longer needed.
  std::unique_ptr<History> history;
  // Those that the operation is working on.
  std::vector<Window> windows;
  // What else the operation holds for it, or will.
  int64_t other_bytes = 0;
  // Its `index` is the series' place in the group as that was sent.
  SeriesResult result;
};

// A group of series while an operation works on it. The operation fills in each member's result.
class Group {
 public:
  // `number` is the group's place in the job, and `settings` outlive it. A group that does not fit
  // the node's memory has all its members refused. Throws as `refuse` does.
  Group(SeriesGroup input, int64_t number, const JobSettings& settings, bool fits);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Gives `result`, which is the member's or one of its windows', the error as its status. Under
  // on_error 'fail' it throws the Error that ends the job instead.
  void refuse(const Member& member, const SeriesError& error, WindowResult& result) const;

  // Gives each member that has a history a window at the end of that.
  std::vector<Window*> add_last_windows();

  // Throws a SeriesError if a result with that many windows for each member would be too large.
  void require_room_for(int64_t windows) const;

  // Whether it was sent as a group, rather than as a lone series.
  bool is_explicit() const { return is_explicit_; }
  // However many targets each has.
  size_t series_count() const { return series_count_; }
  // What it holds now, and what its windows' results will.
  int64_t size_bytes() const;
  SeriesResult take_result();

  // In the order of their keys, so that no result depends on the order in which they were sent.
  std::vector<Member> members;
  Rounds rounds;
  // The first steps of a lone series' forecast, while the rest is under way.
  std::shared_ptr<SeriesResult> partial_result;

 private:
  void add_members(Series series, int64_t place, bool fits);
  void check_size(const Series& series, bool fits) const;

  const JobSettings& settings_;
  const int64_t number_;
  const bool is_explicit_;
  const size_t series_count_;
};

}  // namespace ainode

#pragma once

#include "ainode/forecasting/anomalies/track.h"
#include "ainode/forecasting/anomalies/verdict.h"

namespace ainode {

// An event always goes on over this many points, however far apart they are.
inline constexpr size_t kBriefLull = 6;
// No anomaly joins an event whose latest anomaly is more points before it than this.
inline constexpr size_t kLongestLull = 512;

// Merges the anomalies of one series into events, so that one incident is one alert.
class Events {
 public:
  // `track` outlives it. It will be told of all anomalies from the point `first` on, and there are
  // none before that if it `is_start`.
  Events(const Track& track, size_t first, bool is_start)
      : track_(track), last_(first), is_certain_(is_start) {}

  // Takes the next anomaly, and returns its kind in view of those before it. For a stuck value,
  // `run_start` is the first point that had it.
  Kind add(size_t index, const Verdict& verdict, size_t run_start);

  // The first point of the latest anomaly's event.
  size_t start() const { return event_.start; }
  // Whether that would be the same if the anomalies before `first` were known too.
  bool is_certain() const { return is_certain_; }

 private:
  struct Event {
    size_t start = 0;
    size_t anomalies = 0;
    double largest_deviation = 0;
    // The latest anomaly that was not mere aftermath, and the latest of those that was not far
    // smaller than the largest.
    size_t last_active = 0;
    size_t last_large = 0;
    // It has had a long lull, so what follows may be another incident.
    bool has_paused = false;
    // It has had several anomalies in a row on one side, or a stuck value.
    bool has_lasted = false;
    bool has_recovered = false;
  };
  // Two anomalies are near each other if they are within both of these.
  struct Span {
    size_t points = 0;
    int64_t length_us = 0;
  };

  bool are_within(const Span& span, size_t earlier, size_t later) const;
  // The reasons for an anomaly to join the event.
  bool goes_on(size_t index) const;
  bool is_aftermath(size_t index, const Verdict& verdict) const;
  bool recovers(size_t index) const;

  const Track& track_;
  Event event_;
  // The latest anomaly, or before there is one, `first`.
  size_t last_;
  // How many anomalies in a row, on one side, end with the latest.
  size_t in_a_row_ = 0;
  bool is_certain_;
};

}  // namespace ainode

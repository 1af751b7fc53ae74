#pragma once

#include <span>
#include <string_view>

#include "gen/ainode_types.h"

namespace ainode::udf {

// One bottom series of a hierarchy, as it is at one cut-off.
struct Part {
  // Otherwise it is in no total.
  bool has_forecast() const { return window != nullptr && !window->mean.empty(); }
  bool has_ended() const { return has_forecast() && window->basis.has_ended; }

  std::string_view key;
  // Its forecast from that cut-off, or its refusal. Null if it has neither.
  api::SeriesResult* window = nullptr;
  // From its first value up to the cut-off, with NaN in a gap. Not empty if it has a forecast.
  std::span<const int64_t> times;
  std::span<const double> history;
  // Its first value comes after the cut-off.
  bool is_yet_to_start = false;
};

// Leaves only the step, the cut-off and the reason.
inline void refuse(api::SeriesResult& window, std::string status, std::string message) {
  api::SeriesResult refusal;
  refusal.status = std::move(status);
  refusal.message = std::move(message);
  refusal.freq = window.freq;
  if (window.__isset.cutoff) refusal.__set_cutoff(window.cutoff);
  window = std::move(refusal);
}

inline void add_note(api::SeriesResult& result, std::string_view note) {
  if (!note.empty()) result.message.append(result.message.empty() ? "" : "; ").append(note);
}

}  // namespace ainode::udf

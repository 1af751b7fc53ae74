#include "ainode/node/jobs/series_result.h"

namespace ainode {
namespace {

int64_t bytes_of(const Forecast& window) {
  return static_cast<int64_t>(sizeof(window) + window.message.size() +
                              8 * (window.times.size() + 4 * window.forecast.size() +
                                   window.quantiles.size() + window.actual.size()));
}

}  // namespace

void Forecast::add_note(std::string_view note) {
  if (!note.empty()) message += formatted("{}{}", message.empty() ? "" : "; ", note);
}

void Forecast::refuse(const SeriesError& error) {
  *this = {.status = error.status(), .message = error.what(), .freq = freq, .cutoff = cutoff};
}

int64_t SeriesResult::size_bytes() const {
  int64_t bytes = bytes_of(*this);
  for (const Forecast& window : windows) bytes += bytes_of(window);
  return bytes;
}

}  // namespace ainode

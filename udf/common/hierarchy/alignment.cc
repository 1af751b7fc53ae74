#include "udf/common/hierarchy/alignment.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/common/base/gaps.h"

namespace ainode::udf {
namespace {

void refuse_part(const Part& part, const std::string& status, const std::string& message,
                 bool fails_on_error) {
  if (fails_on_error) fail(ErrorCode::kBadSeries, "series {} is {}: {}", part.key, status, message);
  refuse(*part.window, status, message);
}

int64_t steps_since_last_value(const Part& part) {
  return std::ranges::find_if(std::views::reverse(part.history), is_present) -
         part.history.rbegin();
}

std::pair<std::string_view, std::string_view> grid_of(const api::SeriesResult& window) {
  return {window.freq, window.times};
}

}  // namespace

void refuse_a_common_end(std::span<const Part> parts, bool fails_on_error) {
  std::map<int64_t, int64_t> ended_by_age;
  int64_t going = 0;
  for (const Part& part : parts) {
    if (part.has_forecast())
      ++(part.has_ended() ? ended_by_age[steps_since_last_value(part)] : going);
  }
  for (const Part& part : parts) {
    if (!part.has_ended()) continue;
    const int64_t age = steps_since_last_value(part);
    if (ended_by_age[age] <= going) continue;
    refuse_part(
        part, "no_data",
        formatted("like most series, it has no value in the {} steps before the cut-off that "
                  "they share; correct any row that is dated too late, or give an earlier "
                  "as_of, or give fill",
                  age),
        fails_on_error);
  }
}

const api::SeriesResult* keep_to_one_grid(std::span<const Part> parts, bool fails_on_error) {
  std::map<std::pair<std::string_view, std::string_view>, int64_t> counts;
  const api::SeriesResult* usual = nullptr;
  for (const Part& part : parts) {
    if (!part.has_forecast()) continue;
    const int64_t count = ++counts[grid_of(*part.window)];
    if (usual == nullptr || count > counts[grid_of(*usual)]) usual = part.window;
  }
  for (const Part& part : parts) {
    if (!part.has_forecast() || grid_of(*part.window) == grid_of(*usual)) continue;
    refuse_part(part, "irregular",
                part.window->freq == usual->freq
                    ? "its steps fall on other times than most series', so it cannot be added to "
                      "them; give freq and align 'floor'"
                    : formatted("its step is {} and most series' is {}, so it cannot be added to "
                                "them; give freq, and fill 'zero' if a step with no row is 0",
                                part.window->freq, usual->freq),
                fails_on_error);
  }
  return usual;
}

}  // namespace ainode::udf

#include "ainode/node/operations/holiday_covariate.h"

#include <algorithm>
#include <set>

#include "ainode/common/model_info/categories.h"
#include "ainode/node/operations/model_input.h"

namespace ainode {
namespace {

// For each of `count` slots: -1 on an ordinary day, and otherwise the index of the holiday's name,
// or for steps of over a day the number of holidays less one.
std::vector<int32_t> holiday_codes(const Grid& grid, const Holidays& holidays, int64_t first_slot,
                                   int64_t count) {
  const bool counts = grid.frequency().step_ticks() > kDayUs;
  std::vector<int32_t> codes(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t day = grid.day_of(first_slot + i);
    const std::span<const Holidays::Day> days =
        holidays.between(day, counts ? grid.day_of(first_slot + i + 1) : day + 1);
    codes[i] = counts || days.empty() ? static_cast<int32_t>(days.size()) - 1 : days.front().name;
  }
  return codes;
}

}  // namespace

void add_holiday_covariate(const RegularSeries& series, const JobSettings& settings,
                           Request& request, WindowResult& result) {
  const Grid& grid = series.grid();
  if (!grid.has_dates()) return;
  const Holidays& holidays = *settings.rules.holidays;
  const int64_t context = request.shape.context_length;
  const int64_t past =
      std::max(context, std::min(series.last_slot + 1 - series.slots.front(), kMostEncodedRows));
  const int64_t first_slot = series.last_slot + 1 - past;
  std::vector<int32_t> codes = holiday_codes(grid, holidays, first_slot, past + series.horizon);
  if (series.is_at_baseline(settings.rules.known_covariates))
    std::fill(codes.begin() + past, codes.end(), -1);
  std::vector<double> targets = series.steps(first_slot, past, series.fill);
  std::set<int32_t> seen;
  for (int64_t i = past - context; i < past; ++i) {
    if (codes[i] >= 0 && is_present(targets[i])) seen.insert(codes[i]);
  }
  const auto unseen = std::find_if(codes.begin() + past, codes.end(),
                                   [&](int32_t code) { return code >= 0 && !seen.contains(code); });
  if (unseen != codes.end() && grid.frequency().step_ticks() <= kDayUs &&
      settings.function.has(interface::kEffects))
    result.add_note(formatted("the history has no {}, so its effect is not known",
                              sql_text(holidays.names()[*unseen])));
  if (seen.empty()) return;

  std::vector<double> numbers(codes.size());
  if (grid.frequency().step_ticks() > kDayUs) {
    std::ranges::transform(codes, numbers.begin(), [](int32_t code) { return code + 1; });
  } else {
    // With several targets a category becomes its rank, so their values do not matter.
    if (settings.options.value_cols.size() > 1) targets.resize(2 * past);
    numbers = encode_categories(codes, holidays.names(), targets, past);
  }
  const auto now = numbers.begin() + past;
  request.context.insert(request.context.end(), now - context, now);
  if (request.future.empty()) request.future.assign(series.horizon, NAN);
  request.future.insert(request.future.end(), now, numbers.end());
  ++request.shape.rows;
}

}  // namespace ainode

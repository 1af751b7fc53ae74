#include "ainode/forecasting/series/model_view.h"

#include <algorithm>
#include <ranges>

namespace ainode {
namespace {

// Slots of the series, from `first` to `last`, that lie `shift` further on the model's grid.
struct Passage {
  int64_t first = 0;
  int64_t last = 0;
  int64_t shift = 0;
};

// Those from `first_slot` to `last_slot`, in order.
std::vector<Passage> find_passages(const Grid& grid, const Grid& unbroken, int64_t first_slot,
                                   int64_t last_slot) {
  std::vector<Passage> passages;
  for (int64_t last = last_slot; last >= first_slot; last = passages.back().first - 1) {
    passages.push_back({std::max(grid.first_since_break(last), first_slot), last,
                        unbroken.slot_of(grid.wall_time_of(last), Align::kNearest) - last});
  }
  std::ranges::reverse(passages);
  return passages;
}

template <typename Entry>
void append_part(const std::vector<Entry>& from, size_t begin, size_t end, std::vector<Entry>& to) {
  if (!from.empty())
    to.insert(to.end(), from.begin() + static_cast<int64_t>(begin),
              from.begin() + static_cast<int64_t>(end));
}

void copy_passage(const RegularSeries& series, const Passage& passage, GriddedRows& out) {
  if (passage.last < passage.first) return;
  const GriddedRows& rows = *series.rows;
  const size_t begin = series.row_of(passage.first);
  const size_t end = series.row_of(passage.last + 1);
  const size_t start = out.slots.size();
  append_part(rows.slots, begin, end, out.slots);
  for (int64_t& slot : std::span(out.slots).subspan(start)) slot += passage.shift;
  append_part(rows.values, begin, end, out.values);
  for (size_t i = 0; i < rows.covariates.size(); ++i) {
    append_part(rows.covariates[i].numbers, begin, end, out.covariates[i].numbers);
    append_part(rows.covariates[i].codes, begin, end, out.covariates[i].codes);
  }
  for (const auto* bad = series.next_bad_slot(passage.first);
       bad != nullptr && bad->slot <= passage.last; bad = series.next_bad_slot(bad->slot + 1)) {
    out.bad_slots.push_back({bad->slot + passage.shift, bad->status});
  }
}

void copy_history(const RegularSeries& series, std::vector<Passage> passages, GriddedRows& out) {
  for (size_t i = passages.size() - 1; i > 0; --i) {
    Passage& earlier = passages[i - 1];
    earlier.last =
        std::min(earlier.last, passages[i].first + passages[i].shift - earlier.shift - 1);
  }
  for (size_t i = 0; i < passages.size(); ++i) {
    copy_passage(series, passages[i], out);
    if (series.fill != Fill::kZero || i + 1 == passages.size()) continue;
    // A step that never was has no zero either, and a bad slot is one that stays missing.
    for (int64_t slot = passages[i].last + passages[i].shift + 1;
         slot < passages[i + 1].first + passages[i + 1].shift; ++slot)
      out.bad_slots.push_back({slot});
  }
}

}  // namespace

ModelView::ModelView(const RegularSeries& series, const SeriesRules& rules, int64_t reach)
    : given_(series) {
  const Grid& grid = series.grid();
  const int64_t last_wanted = series.last_slot + series.horizon;
  const int64_t first_read = std::max(series.slots.front(), series.last_slot + 1 - reach);
  const std::optional<Grid> unbroken =
      rules.is_raw ? std::nullopt : grid.unbroken(first_read, last_wanted);
  // With no recent value there is nothing to forecast, and finding the last may take long.
  if (!unbroken || series.horizon < 1 || series.last_value_slot() < first_read) return;

  const auto rows =
      std::make_shared<GriddedRows>(GriddedRows::Layout{*unbroken, series.rows->layout.duplicates});
  for (const Covariate& covariate : series.rows->covariates)
    rows->covariates.push_back({.categories = covariate.categories});
  // A repeated hour takes some steps away, and a fill needs a value before the first.
  constexpr int64_t kSpareSteps = 128;
  const std::vector<Passage> past = find_passages(
      grid, *unbroken, std::max(series.slots.front(), first_read - kSpareSteps), series.last_slot);
  copy_history(series, past, *rows);
  if (rows->slots.empty()) return;

  const int64_t last_slot = series.last_slot + past.back().shift;
  int64_t last_copied = last_slot;
  for (Passage passage : find_passages(grid, *unbroken, series.last_slot + 1, last_wanted)) {
    for (int64_t slot = passage.first; slot <= passage.last; ++slot)
      wanted_steps_.push_back(std::max<int64_t>(slot + passage.shift - last_slot - 1, 0));
    passage.first = std::max(passage.first, last_copied + 1 - passage.shift);
    copy_passage(series, passage, *rows);
    last_copied = std::max(last_copied, passage.last + passage.shift);
  }
  rows->value_count = std::ranges::count_if(rows->values, is_present);
  rows->index_values();
  unbroken_.emplace(rows, rules, last_slot, std::ranges::max(wanted_steps_) + 1);
  unbroken_->at_baseline = series.at_baseline;
  if (std::ranges::equal(wanted_steps_, std::views::iota(int64_t{0}, series.horizon)))
    wanted_steps_.clear();
}

}  // namespace ainode

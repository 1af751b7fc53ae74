#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// The steps of a week that are open, such as each hour from Monday to Friday between 09:00 and
// 17:00. It numbers them from the week of 1970-01-01 on, on a clock that has no zone.
class OpeningHours {
 public:
  // Steps that follow each other and start on one day.
  struct Span {
    // Since Monday 00:00.
    int64_t start_us = 0;
    int64_t steps = 1;

    auto operator<=>(const Span&) const = default;
  };

  OpeningHours() = default;
  // `spans` ascend, do not overlap and are not empty. `step_us` is a day at most.
  OpeningHours(int64_t step_us, std::vector<Span> spans);
  static OpeningHours whole_days(Weekdays weekdays);
  // Reads "mon-fri 09:00-12:00 13:00-17:00, sat 09:00-13:00". Without days it means every day, and
  // without hours the whole day. Hours may run past midnight.
  static std::optional<OpeningHours> parse(std::string_view text, int64_t step_us);
  std::string format() const;

  int64_t step_us() const { return step_us_; }
  int64_t steps_per_week() const { return steps_before_.back(); }
  Weekdays weekdays() const;
  // The steps of a day if all open days have equally many, and otherwise those of a week.
  int64_t season() const;

  int64_t start_of(int64_t number) const;
  // The number of the last step that starts at or before `time`.
  int64_t number_at(int64_t time) const;

  bool operator==(const OpeningHours&) const = default;

 private:
  int64_t step_us_ = 0;
  std::vector<Span> spans_;
  // For each span, and then for the end of the week.
  std::vector<int64_t> steps_before_;
};

// Times count from a Thursday, and weeks from the Monday before it.
inline constexpr int64_t kFirstMondayUs = -3 * kDayUs;

}  // namespace ainode

#pragma once

#include "ainode/cli/files/column_profile.h"
#include "ainode/cli/files/raw_table.h"

namespace ainode {

// Puts together a time whose year, quarter, month, week, day and time of day each may have a
// column.
class TimeJoiner {
 public:
  // It uses no column of `taken`, and adds to that those which it does use.
  TimeJoiner(const Database& database, const RawTable& table, const std::vector<Profile>& profiles,
             std::set<size_t>& taken)
      : database_(database), table_(table), profiles_(profiles), taken_(taken) {}

  // The first free column that holds this part of a time.
  std::optional<size_t> find_part(std::string_view part) const;
  // `columns` has the time column, and ends with all that make up the time, the largest part first.
  // Returns the time as SQL over the table's source.
  std::string join_to(std::vector<size_t>& columns);

 private:
  bool add_part(std::optional<size_t> column, std::string_view separator,
                std::string_view sql = "$");
  void allow_for_fiscal_years(size_t months);
  bool add_date_parts();
  void add_time_of_day();
  // Whether this aggregate over the rows is 0.
  bool is_zero(std::string_view aggregate) const;

  const Database& database_;
  const RawTable& table_;
  const std::vector<Profile>& profiles_;
  std::set<size_t>& taken_;
  // What has been joined so far.
  std::vector<size_t> columns_;
  std::string sql_;
};

}  // namespace ainode

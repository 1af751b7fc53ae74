#pragma once

#include <string>
#include <vector>

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/input_table.h"

namespace ainode {

// The events in the table `result`, which has the rows of detect_anomalies. With a `level` there
// are no events, and each anomaly stands for one.
class EventsTable {
 public:
  // Both outlive it.
  EventsTable(const Database& database, const InputTable& input);

  // "3 events in 2 of 24 series".
  std::string summary() const;
  // The latest `most` events, oldest first, as aligned text. Empty if there are none.
  std::string format_latest(int most) const;
  // Of the series that have the highest scores.
  std::vector<Chart> load_charts(int most) const;

 private:
  const Database& database_;
  const InputTable& input_;
  // The names that the user knows the keys by. In the tables here they are k0, k1 and so on.
  std::vector<std::string> key_names_;
};

}  // namespace ainode

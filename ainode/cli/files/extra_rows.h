#pragma once

#include "ainode/cli/files/database.h"

// Takes out of the table `rows` what publishers put among their data, and tells the user. Its
// columns are c0 for the time, c1 for a value, `period` for the time's Period, and `part`, which
// counts the blank lines, titles and headers above the row. `keys` are its keys, each after a
// comma.
namespace ainode {

// The years or quarters of a series that has months in them too. Throws an Error if the longer
// periods go on after the shorter ones.
void drop_totals(const Database& database, std::string_view keys);
// Parts in which most rows repeat an earlier part's time and keys, with another value.
void drop_further_tables(const Database& database, std::string_view keys);

// Whether some publishers write it for a missing value, as they do -999 or 9999.9.
bool is_placeholder(double number);
// Makes it NULL in the column, if it lies far outside the column's other values.
void clear_placeholder(const Database& database, size_t column, double number);

}  // namespace ainode

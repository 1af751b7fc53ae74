#include "ainode/cli/files/extra_rows.h"

#include <algorithm>
#include <array>

#include "ainode/cli/files/notes.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

constexpr std::array kPlaceholders = {-99.0,   -99.9,   -99.99,   -999.0, -999.9,
                                      -999.99, -9999.0, -99999.0, 999.9,  9999.9};

}  // namespace

void drop_totals(const Database& database, std::string_view keys) {
  // A spreadsheet turns some months into their first days, so those show nothing.
  database.execute(formatted(R"(CREATE TABLE totals AS
    WITH spans AS (
      SELECT hash(0{}) AS series, period, min(c0) AS first, max(c0) AS last FROM rows
      WHERE period > 0 OR day(make_timestamp(c0)) > 1 GROUP BY ALL)
    SELECT long.series, long.period, long.last - max(short.last) AS lead FROM spans long JOIN spans short USING (series)
    WHERE short.period < long.period AND short.first < short.last AND short.last >= long.first
      AND short.first < long.last + [0, 7, 28, 90, 365][long.period + 1] * 86400000000
    GROUP BY long.series, long.period, long.last)",
                             keys));
  if (!database.table("FROM totals WHERE lead > 93 * 86400000000").empty())
    fail_invalid(
        "the file mixes short periods with longer ones that go on after them; keep the rows of one "
        "kind");
  const int64_t count = database.execute(formatted(
      "DELETE FROM rows WHERE (hash(0{}), period) IN (SELECT (series, period) FROM totals)", keys));
  if (count > 0)
    note(formatted("skipped {} of longer periods, which are totals of the others",
                   counted(count, "row")));
}

void drop_further_tables(const Database& database, std::string_view keys) {
  const int64_t count = database.execute(formatted(R"(DELETE FROM rows WHERE part IN (
    SELECT part FROM (SELECT part, part > first(part) OVER same AND c1 <> first(c1) OVER same AS differs
                      FROM rows WINDOW same AS (PARTITION BY c0{} ORDER BY part))
    GROUP BY part HAVING count(*) > 1 AND 2 * count_if(differs) > count(*)))",
                                                   keys));
  if (count > 0)
    note(formatted("skipped {} of a second table, whose times start again", counted(count, "row")));
}

bool is_placeholder(double number) { return std::ranges::count(kPlaceholders, number) > 0; }

void clear_placeholder(const Database& database, size_t column, double number) {
  const int64_t count =
      database.execute(formatted(R"(UPDATE rows SET c{0} = NULL WHERE c{0} = {1} AND (
    SELECT {1} NOT BETWEEN 3 * min(c{0}) - 2 * max(c{0}) AND 3 * max(c{0}) - 2 * min(c{0}) AND 2 * max(abs(c{0})) < abs({1})
    FROM rows WHERE c{0} NOT IN ({2})))",
                                 column, number, join(kPlaceholders)));
  if (count > 0) note(formatted("read {} as a missing value in {}", number, counted(count, "row")));
}

}  // namespace ainode

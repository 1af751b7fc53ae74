#include "ainode/cli/files/pooled_scores.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ainode/cli/files/call.h"
#include "ainode/cli/files/notes.h"

namespace ainode {
namespace {

// Holds the sums and squares of any doubles, which SQL's own arithmetic does not.
using Wide = long double;

// A ratio of two sums. A series for which either is missing counts in neither.
class Ratio {
 public:
  void add(Wide numerator, Wide denominator) {
    if (std::isnan(numerator) || std::isnan(denominator)) return;
    numerator_ += numerator;
    denominator_ += denominator;
  }
  Wide value() const { return denominator_ > 0 ? numerator_ / denominator_ : NAN; }

 private:
  Wide numerator_ = 0;
  Wide denominator_ = 0;
};

// One model's scores over many series.
class PooledScores {
 public:
  // The columns of the row that `add` takes.
  static constexpr std::array<std::string_view, 13> kColumns = {
      "points", "sum_abs_actual", "sum_quantile_loss", "mase", "wql",       "wape", "mae",
      "rmse",   "bias",           "coverage",          "mape", "mean_bias", "rmsse"};

  void add(std::span<const Cell> row) {
    const auto score = [&](std::string_view name) -> Wide {
      const Cell cell = row[std::ranges::find(kColumns, name) - kColumns.begin()];
      return parse_number(cell.value_or("")).value_or(NAN);
    };
    const Wide points = score("points");
    const Wide error = score("mae") * points;
    Wide size = score("sum_abs_actual");
    Wide loss = score("sum_quantile_loss");
    // A sum that is too large for a double is NULL, but its ratio to the others is known.
    if (std::isnan(size)) size = error / score("wape");
    if (std::isnan(loss)) loss = score("wql") * size;
    wql_.add(loss, size);
    wape_.add(error, size);
    mae_.add(error, points);
    squares_.add(score("rmse") * score("rmse") * points, points);
    bias_.add(score("bias") * points, points);
    mean_bias_.add(score("mean_bias") * points, points);
    coverage_.add(score("coverage") * points, points);
    // These have no unit, and each series counts the same.
    mase_.add(score("mase"), 1);
    mape_.add(score("mape"), 1);
    rmsse_.add(score("rmsse"), 1);
  }

  void write(Appender& line) const {
    for (const Wide score :
         {mase_.value(), wql_.value(), wape_.value(), mae_.value(), std::sqrt(squares_.value()),
          bias_.value(), coverage_.value(), mape_.value(), mean_bias_.value(), rmsse_.value()}) {
      const auto narrow = static_cast<double>(score);
      line.add(std::isfinite(narrow) ? std::optional(narrow) : std::nullopt);
    }
  }

 private:
  Ratio mase_;
  Ratio wql_;
  Ratio wape_;
  Ratio mae_;
  Ratio squares_;
  Ratio bias_;
  Ratio coverage_;
  Ratio mape_;
  Ratio mean_bias_;
  Ratio rmsse_;
};

void note_what_is_left_out(const Database& database) {
  const std::vector<std::string> counts = database.table(R"(
    SELECT count(*), count(*) FILTER (fewest = 0), count(*) FILTER (fewest BETWEEN 1 AND most - 1)
    FROM (SELECT min(windows) AS fewest, max(windows) AS most FROM scores GROUP BY place))")[0];
  if (counts[1] != "0" && counts[1] != counts[0]) {
    note(formatted("the scores leave out {} of {} series, which not every model could score",
                   counts[1], counts[0]));
  }
  if (counts[2] != "0") {
    note(
        formatted("in {} series some models scored fewer windows than others; ask for fewer "
                  "--windows to compare like with like",
                  counts[2]));
  }
}

}  // namespace

void pool_scores(const Database& database) {
  note_what_is_left_out(database);
  database.execute(R"(
    CREATE VIEW compared AS FROM scores QUALIFY min(points) OVER (PARTITION BY place) > 0;
    CREATE TABLE result (model VARCHAR, series BIGINT, points BIGINT, mase DOUBLE, wql DOUBLE,
      wape DOUBLE, mae DOUBLE, rmse DOUBLE, bias DOUBLE, coverage DOUBLE, mape DOUBLE,
      mean_bias DOUBLE, rmsse DOUBLE))");
  Appender lines(database, "result");
  for (const std::vector<std::string>& run :
       database.table(formatted("SELECT run, replace({}, ',', '+'), count(*), sum(points) FROM "
                                "compared GROUP BY run ORDER BY run",
                                kModelOfCall))) {
    PooledScores pool;
    database.for_each_row(as_text(formatted("SELECT {} FROM compared WHERE run = {} ORDER BY place",
                                            join(PooledScores::kColumns), run[0])),
                          [&](std::span<const Cell> row) { pool.add(row); });
    lines.add(Cell(run[1]));
    lines.add(parse_integer(run[2]).value_or(0));
    lines.add(parse_integer(run[3]).value_or(0));
    pool.write(lines);
    lines.end_row();
  }
  lines.finish();
}

}  // namespace ainode

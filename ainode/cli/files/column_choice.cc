#include "ainode/cli/files/column_choice.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "ainode/cli/files/csv_layout.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// What the first rows of a column hold.
struct Profile {
  int64_t filled = 0;
  int64_t times = 0;
  int64_t times_of_day = 0;
  int64_t numbers = 0;
  int64_t integers = 0;
  // As in 007.
  bool has_leading_zero = false;
  bool has_none = false;

  // Not all, since a total or a typo must not change what a column is.
  bool mostly(int64_t count) const { return 2 * count > filled; }
  bool is_time() const { return mostly(times) && (!mostly(numbers) || times >= numbers); }

  void add(std::string_view cell) {
    has_none = has_none || lower_case(cell) == "none";
    if (is_missing_mark(cell)) return;
    ++filled;
    times += ainode::is_time(cell) ? 1 : 0;
    times_of_day += is_time_of_day(cell) ? 1 : 0;
    numbers += is_number(cell) ? 1 : 0;
    if (!parse_integer(cell)) return;
    ++integers;
    has_leading_zero = has_leading_zero || (cell.size() > 1 && cell.front() == '0');
  }
};

// Without letter case, spaces and punctuation.
std::string bare(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return letters;
}

bool is_key_name(std::string_view name) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"id", "key", "series", "uniqueid", "store", "sku", "item",
                                       "product", "sensor", "device", "meter"});
  const std::string lowered = lower_case(name);
  return std::ranges::count(kNames, bare(name)) > 0 || lowered.ends_with("_id") ||
         lowered.ends_with(" id") || name.ends_with("Id");
}

bool is_value_name(std::string_view name) {
  return bare(name) == "y" || bare(name) == "value" || bare(name) == "target";
}

class Chooser {
 public:
  Chooser(const Database& database, const RawTable& table)
      : database_(database), table_(table), profiles_(table.names().size()) {
    database.for_each_row(formatted("FROM {} LIMIT 5000", table.source()),
                          [&](std::span<const Cell> cells) {
                            for (size_t i = 0; i < cells.size(); ++i)
                              profiles_[i].add(trim_cell(cells[i].value_or("")));
                          });
  }

  ColumnChoice choose(const FileOptions& options) {
    if (options.time_col) choice_.time = take("--time-col", *options.time_col);
    if (options.value_col) choice_.value = take("--value-col", *options.value_col);
    for (const std::string& name : options.id_cols.value_or(std::vector<std::string>())) {
      choice_.keys.push_back(take("--id-cols", name));
    }
    add_covariates("--future-covariate-cols", options.future_covariate_cols);
    add_covariates("--past-covariate-cols", options.past_covariate_cols);

    if (!options.time_col) choice_.time = guess_time();
    join_time_parts();
    if (!options.value_col) choice_.value = guess_value();
    if (!options.id_cols) guess_keys(options.arguments.contains("duplicates"));
    if (!guesses_.empty()) note("guessed " + join(guesses_, " "));
    return choice_;
  }

 private:
  using Columns = std::vector<size_t>;

  const std::string& name_of(size_t column) const { return table_.names()[column]; }
  std::string names_of(const Columns& columns, std::string_view separator = ", ") const {
    std::vector<std::string_view> names(columns.size());
    std::ranges::transform(columns, names.begin(),
                           [&](size_t i) -> std::string_view { return name_of(i); });
    return join(names, separator);
  }

  template <typename Holds>
  Columns free_columns(Holds holds) const {
    Columns columns;
    for (size_t i = 0; i < profiles_.size(); ++i) {
      if (!taken_.contains(i) && holds(profiles_[i], name_of(i))) columns.push_back(i);
    }
    return columns;
  }

  size_t take(std::string_view flag, const std::string& given) {
    const std::vector<std::string>& names = table_.names();
    auto found = std::ranges::find(names, lower_case(trim(given)), lower_case);
    if (found == names.end()) found = std::ranges::find(names, bare(given), bare);
    for (auto name = names.begin(); found == names.end() && name != names.end(); ++name) {
      const auto folded = [](std::string_view text) {
        return formatted("lower(nfc_normalize({}))", sql_text(text));
      };
      if (database_.table(formatted("SELECT {} = {}", folded(given), folded(*name)))[0][0] ==
          "true")
        found = name;
    }
    if (found == names.end()) {
      fail_invalid(
          "{} names '{}', and the file has no such column; the nearest is '{}'. Its columns are {}",
          flag, given, nearest_name(given, {names.begin(), names.end()}), join(names));
    }
    const size_t column = found - names.begin();
    if (!taken_.insert(column).second) fail_invalid("the column '{}' is given two roles", *found);
    return column;
  }

  void add_covariates(std::string_view flag, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const size_t column = take(flag, name);
      const Profile& profile = profiles_[column];
      // Beside a few discounts, "none" is one more. Among temperatures it is a missing one.
      constexpr double kMostCategories = 12;
      const bool has_categories = profile.has_leading_zero ||
                                  (profile.has_none && count_categories(column) <= kMostCategories);
      choice_.covariates.push_back({column, profile.mostly(profile.numbers) && !has_categories});
    }
  }

  double count_categories(size_t column) const {
    const std::string query =
        formatted("SELECT count(DISTINCT {}) FROM {}", RawTable::column(column), table_.source());
    return parse_number(database_.table(query)[0][0]).value_or(0);
  }

  void show_guess(std::string_view flag, const std::string& names) {
    const bool is_plain = std::ranges::all_of(names, [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '_' || byte == ',';
    });
    guesses_.push_back(formatted("{} {}", flag, is_plain ? names : quote(names, '\'')));
  }

  size_t take_only(std::string_view flag, std::string_view what, Columns columns,
                   bool (*has_usual_name)(std::string_view)) {
    const auto is_usual = [&](size_t i) { return has_usual_name(name_of(i)); };
    if (std::ranges::count_if(columns, is_usual) == 1)
      std::erase_if(columns, std::not_fn(is_usual));
    if (columns.empty()) {
      fail_invalid("no column looks like {}; name one with {}. The columns are {}", what, flag,
                   join(table_.names()));
    }
    if (columns.size() > 1) {
      fail_invalid("several columns could be {} ({}); choose with {}", what, names_of(columns),
                   flag);
    }
    taken_.insert(columns.front());
    show_guess(flag, name_of(columns.front()));
    return columns.front();
  }

  size_t guess_time() {
    Columns columns = free_columns([](const Profile& profile, auto&) { return profile.is_time(); });
    if (columns.empty()) {
      columns = free_columns([](const Profile& profile, const std::string& name) {
        return profile.filled > 0 && is_time_name(name);
      });
      if (const Columns years = named("year"); !years.empty() && !named("month").empty())
        columns = years;
    }
    return take_only("--time-col", "the time", columns, is_time_name);
  }

  Columns named(std::string_view wanted) const {
    return free_columns(
        [&](const Profile&, const std::string& name) { return bare(name) == wanted; });
  }

  // False if there is no such column.
  bool add_time_part(const Columns& columns, std::string_view before, std::string_view after = "") {
    if (columns.empty()) return false;
    choice_.time_sql = formatted("concat_ws('{}', {}, {} || '{}')", before, choice_.time_sql,
                                 RawTable::column(columns.front()), after);
    time_columns_.push_back(columns.front());
    taken_.insert(columns.front());
    return true;
  }

  // A year, a month, a day and a time of day may each have a column.
  void join_time_parts() {
    choice_.time_sql = RawTable::column(choice_.time);
    time_columns_ = {choice_.time};
    const bool is_day = bare(name_of(choice_.time)) == "year"
                            ? add_time_part(named("month"), "-") && add_time_part(named("day"), "-")
                            : profiles_[choice_.time].is_time();
    Columns clocks = free_columns([](const Profile& profile, const std::string& name) {
      constexpr auto kWords =
          std::to_array<std::string_view>({"time", "zeit", "hour", "hora", "heure", "interval"});
      return profile.mostly(profile.times_of_day) && std::ranges::any_of(kWords, [&](auto word) {
               return bare(name).find(word) != std::string::npos;
             });
    });
    const bool has_clock = !clocks.empty();
    if (!has_clock) clocks = named("hour");
    // A date that comes with its own time needs none.
    if (is_day && !clocks.empty() &&
        measure(formatted("count_if(contains({}, ':'))", choice_.time_sql)) == 0) {
      add_time_part(clocks, " ", has_clock ? "" : ":00");
    }
    if (time_columns_.size() > 1) note("the time is joined from " + names_of(time_columns_));
  }

  size_t guess_value() {
    Columns columns = free_columns([](const Profile& profile, const std::string& name) {
      return (profile.mostly(profile.numbers) && !profile.has_leading_zero && !is_key_name(name)) ||
             is_value_name(name);
    });
    // A data frame's row numbers come first and have no name.
    if (columns.size() > 1 && name_of(columns.front()) == "column1") columns.erase(columns.begin());
    return take_only("--value-col", "the value", columns, is_value_name);
  }

  // Over the rows that have a time.
  double measure(std::string_view aggregate) const {
    const std::string query = formatted("SELECT {} FROM {} WHERE {} IS NOT NULL", aggregate,
                                        table_.source(), RawTable::column(choice_.time));
    return parse_number(database_.table(query)[0][0]).value_or(0);
  }

  // How many different rows these columns make. Each count reads the whole file, so it is kept.
  double count_distinct(const Columns& columns) {
    const auto [kept, is_new] = distinct_counts_.try_emplace(columns);
    if (!is_new) return kept->second;
    std::vector<std::string> cells(columns.size());
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = formatted("trim({})", RawTable::column(columns[i]));
    return kept->second = measure(formatted("count(DISTINCT hash({}))", join(cells)));
  }

  // Keys are the columns named like one, and then those that tell rows of one time apart.
  void guess_keys(bool expects_duplicates) {
    Columns others = free_columns([](const Profile& profile, auto&) {
      return profile.filled > 0 &&
             (!profile.mostly(profile.numbers) || profile.mostly(profile.integers));
    });
    Columns identity = time_columns_;
    if (others.empty()) return;
    const double rows = measure("count(*)");
    // An order's number is no key.
    std::erase_if(others, [&](size_t i) { return count_distinct({i}) > rows / 2 + 1; });
    const auto add_key = [&](size_t column) {
      choice_.keys.push_back(column);
      identity.push_back(column);
      std::erase(others, column);
    };
    for (const size_t column : Columns(others)) {
      if (is_key_name(name_of(column))) add_key(column);
    }
    for (double distinct = count_distinct(identity); distinct < 0.95 * rows && !others.empty();) {
      const auto [column, count] = most_telling(others, identity);
      if (count < 1.05 * distinct) break;
      if (expects_duplicates) {
        fail_invalid(
            "rows of one time differ in '{}'; say with --id-cols which columns make a series, or "
            "give --id-cols '' for none",
            name_of(column));
      }
      add_key(column);
      distinct = count;
    }
    std::ranges::sort(choice_.keys);
    if (!choice_.keys.empty()) show_guess("--id-cols", names_of(choice_.keys, ","));
  }

  // The column that adds the most rows to `identity` for each of its own values, and their number.
  std::pair<size_t, double> most_telling(const Columns& columns, Columns identity) {
    const double before = count_distinct(identity);
    std::pair<size_t, double> best = {columns.front(), 0};
    double best_gain = 0;
    for (const size_t column : columns) {
      identity.push_back(column);
      const double count = count_distinct(identity);
      identity.pop_back();
      const double gain = (count / before - 1) / std::max(count_distinct({column}) - 1, 1.0);
      if (gain <= best_gain) continue;
      best = {column, count};
      best_gain = gain;
    }
    return best;
  }

  const Database& database_;
  const RawTable& table_;
  std::vector<Profile> profiles_;
  std::set<size_t> taken_;
  Columns time_columns_;
  std::map<Columns, double> distinct_counts_;
  std::vector<std::string> guesses_;
  ColumnChoice choice_;
};

}  // namespace

ColumnChoice choose_columns(const Database& database, const RawTable& table,
                            const FileOptions& options) {
  return Chooser(database, table).choose(options);
}

}  // namespace ainode

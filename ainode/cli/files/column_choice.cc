#include "ainode/cli/files/column_choice.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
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

constexpr std::string_view kOrSeveral = ", or list several in --value-cols";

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
    if (is_missing_mark(cell)) {
      has_none = has_none || lower_case(cell) == "none";
      return;
    }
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

// A message need not list a thousand columns.
std::string abridge(std::string_view names) { return shorten(names, 500); }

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

// Gives each column its role. It reads the file a few times, however many columns there are.
class Chooser {
 public:
  Chooser(const Database& database, const RawTable& table)
      : database_(database), table_(table), profiles_(table.names().size()) {
    const auto add_row = [&](std::span<const Cell> cells) {
      for (size_t i = 0; i < cells.size(); ++i) profiles_[i].add(trim_cell(cells[i].value_or("")));
    };
    database.for_each_row(as_text(formatted("FROM {} LIMIT 5000", table.source())), add_row);
    for (size_t i = 0; i < profiles_.size(); ++i) by_name_.emplace(lower_case(name_of(i)), i);
  }

  ColumnChoice choose(const FileOptions& options) {
    const std::optional<std::string> time_col = options.argument("time_col");
    if (time_col) choice_.time = take("--time-col", *time_col);
    if (const auto name = options.argument("value_col")) {
      if (options.lists.contains("value_cols"))
        fail_invalid("give --value-col or --value-cols, not both");
      choice_.values = {take("--value-col", *name)};
    }
    for (const std::string& name : names_in(options.list("value_cols")))
      choice_.values.push_back(take("--value-cols", name));
    for (const std::string& name : names_in(options.list("id_cols")))
      choice_.keys.push_back(take("--id-cols", name));
    add_covariates("--future-covariate-cols", names_in(options.list("future_covariate_cols")));
    choice_.known_covariates = choice_.covariates.size();
    add_covariates("--past-covariate-cols", names_in(options.list("past_covariate_cols")));
    for (const std::string& name : names_in(options.list("group_cols"))) add_group(name);

    if (!time_col) choice_.time = guess_time();
    join_time_parts();
    find_categories_with_none();
    if (choice_.values.empty()) choice_.values = {guess_value()};
    if (!options.lists.contains("id_cols")) guess_keys(options.arguments.contains("duplicates"));
    if (!guesses_.empty()) note("guessed " + join(guesses_, " "));
    return choice_;
  }

 private:
  using Indexes = std::vector<size_t>;

  // How many different cells a column has: alone, and combined with those of other columns.
  struct Variety {
    double alone = 0;
    double combined = 0;
  };

  const std::string& name_of(size_t column) const { return table_.names()[column]; }
  std::string names_of(const Indexes& columns, std::string_view separator = ", ") const {
    std::vector<std::string_view> names(columns.size());
    std::ranges::transform(columns, names.begin(),
                           [&](size_t i) -> std::string_view { return name_of(i); });
    return join(names, separator);
  }

  template <typename Holds>
  Indexes free_columns(Holds holds) const {
    Indexes columns;
    for (size_t i = 0; i < profiles_.size(); ++i) {
      if (!taken_.contains(i) && holds(profiles_[i], name_of(i))) columns.push_back(i);
    }
    return columns;
  }

  // For a name that differs in its punctuation, its Unicode form or the case of a letter such as Ä.
  size_t find_similar(std::string_view flag, const std::string& given) const {
    const std::vector<std::string>& names = table_.names();
    const auto found = std::ranges::find(names, bare(given), bare);
    if (found != names.end()) return found - names.begin();
    std::vector<std::string> folded = names;
    folded.push_back(given);
    folded = database_.apply("lower(nfc_normalize(text))", folded);
    const size_t column = std::ranges::find(folded, folded.back()) - folded.begin();
    if (column < names.size()) return column;
    if (flag == "--value-col" && given.find(',') != std::string::npos)
      fail_invalid("the file has no column '{}'; name one with {}{}", given, flag, kOrSeveral);
    fail_invalid(
        "{} names '{}', and the file has no such column; the nearest is '{}'. Its columns are {}",
        flag, given, nearest_name(given, {names.begin(), names.end()}), abridge(join(names)));
  }

  size_t find(std::string_view flag, const std::string& given) const {
    const auto found = by_name_.find(lower_case(trim(given)));
    return found == by_name_.end() ? find_similar(flag, given) : found->second;
  }

  // A category tells no series apart, so it would never be guessed to be a key.
  void add_group(const std::string& name) {
    choice_.groups.push_back(find("--group-cols", name));
    if (std::ranges::count(choice_.keys, choice_.groups.back()) == 0)
      choice_.keys.push_back(take("--group-cols", name));
  }

  // A flag's list is split at commas, so this joins the parts of a name such as "Sales, net" again.
  std::vector<std::string> names_in(std::vector<std::string> items) const {
    for (const std::string& name : table_.names()) {
      const std::vector<std::string_view> parts = split(name, ',');
      if (parts.size() == 1) continue;
      const auto found = std::ranges::search(items, parts, {}, trim, trim);
      if (!found.empty()) *items.erase(found.begin(), found.end() - 1) = name;
    }
    return items;
  }

  size_t take(std::string_view flag, const std::string& given) {
    const size_t column = find(flag, given);
    if (!taken_.insert(column).second) {
      fail_invalid("the column '{}' is given two roles", name_of(column));
    }
    return column;
  }

  void add_covariates(std::string_view flag, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const size_t column = take(flag, name);
      const Profile& profile = profiles_[column];
      choice_.covariates.push_back(
          {column, profile.mostly(profile.numbers) && !profile.has_leading_zero});
    }
  }

  // Beside a few discounts, "none" is one more category. Among temperatures it is a missing value.
  void find_categories_with_none() {
    constexpr double kMostCategories = 12;
    Indexes columns;
    for (const auto& [column, is_numeric] : choice_.covariates) {
      if (is_numeric && profiles_[column].has_none) columns.push_back(column);
    }
    const std::map<size_t, Variety> varieties = measure_varieties(columns, time_columns_);
    for (auto& [column, is_numeric] : choice_.covariates) {
      const auto found = varieties.find(column);
      if (found != varieties.end()) is_numeric = found->second.alone > kMostCategories;
    }
  }

  void show_guess(std::string_view flag, const std::string& names) {
    const bool is_plain = std::ranges::all_of(names, [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '_' || byte == ',';
    });
    guesses_.push_back(formatted("{} {}", flag, is_plain ? names : quote(names, '\'')));
  }

  size_t take_only(std::string_view flag, std::string_view what, Indexes columns,
                   bool (*has_usual_name)(std::string_view)) {
    const auto is_usual = [&](size_t i) { return has_usual_name(name_of(i)); };
    if (std::ranges::count_if(columns, is_usual) == 1)
      std::erase_if(columns, std::not_fn(is_usual));
    if (columns.empty()) {
      fail_invalid("no column looks like {}; name one with {}. The columns are {}", what, flag,
                   abridge(join(table_.names())));
    }
    if (columns.size() > 1) {
      fail_invalid("several columns could be {} ({}); choose with {}{}", what,
                   abridge(names_of(columns)), flag, flag == "--value-col" ? kOrSeveral : "");
    }
    taken_.insert(columns.front());
    show_guess(flag, name_of(columns.front()));
    return columns.front();
  }

  size_t guess_time() {
    Indexes columns = free_columns([](const Profile& profile, auto&) { return profile.is_time(); });
    if (columns.empty()) {
      columns = free_columns([](const Profile& profile, const std::string& name) {
        return profile.filled > 0 && is_time_name(name);
      });
      if (const Indexes years = named("year"); !years.empty() && !named("month").empty())
        columns = years;
    }
    return take_only("--time-col", "the time", columns, is_time_name);
  }

  Indexes named(std::string_view wanted) const {
    return free_columns(
        [&](const Profile&, const std::string& name) { return bare(name) == wanted; });
  }

  // False if there is no such column.
  bool add_time_part(const Indexes& columns, std::string_view before, std::string_view after = "") {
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
    Indexes clocks = free_columns([](const Profile& profile, const std::string& name) {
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
    Indexes columns = free_columns([](const Profile& profile, const std::string& name) {
      return (profile.mostly(profile.numbers) && !profile.has_leading_zero && !is_key_name(name)) ||
             is_value_name(name);
    });
    // A data frame's row numbers come first and have no name.
    if (columns.size() > 1 && name_of(columns.front()) == "column1") columns.erase(columns.begin());
    return take_only("--value-col", "the value", columns, is_value_name);
  }

  // A query of the rows that have a time.
  std::string select(std::string_view expressions) const {
    return formatted("SELECT {} FROM {} WHERE trim({}) <> ''", expressions, table_.source(),
                     RawTable::column(choice_.time));
  }

  double measure(std::string_view aggregate) const {
    return parse_number(database_.table(select(aggregate))[0][0]).value_or(0);
  }

  double count_rows() {
    if (!rows_) rows_ = measure("count(*)");
    return *rows_;
  }

  static std::string cells_of(std::span<const size_t> columns) {
    std::vector<std::string> cells(columns.size());
    std::ranges::transform(columns, cells.begin(), RawTable::column);
    return join(cells);
  }

  // The variety of each of `columns`, alone and combined with `others`. DuckDB takes seconds to
  // plan and run such counts for thousands of columns.
  std::map<size_t, Variety> measure_varieties(std::span<const size_t> columns,
                                              const Indexes& others) {
    // A pass keeps up to two hashes for each cell, so a huge file takes several.
    constexpr double kMostCellsInAPass = 50e6;
    std::map<size_t, Variety> varieties;
    while (!columns.empty()) {
      const size_t count =
          std::min(columns.size(), 1 + static_cast<size_t>(kMostCellsInAPass / (count_rows() + 1)));
      std::vector<boost::unordered_flat_set<size_t>> alone(count);
      std::vector<boost::unordered_flat_set<size_t>> combined(count);
      const auto add_row = [&](std::span<const Cell> cells) {
        const auto hash = [](Cell cell) {
          return std::hash<std::string_view>()(trim(cell.value_or("")));
        };
        size_t of_others = 0;
        for (const Cell cell : cells.subspan(count)) boost::hash_combine(of_others, hash(cell));
        for (size_t i = 0; i < count; ++i) {
          size_t own = hash(cells[i]);
          if (cells[i]) alone[i].insert(own);
          boost::hash_combine(own, of_others);
          combined[i].insert(own);
        }
      };
      database_.for_each_row(select(cells_of(columns.first(count)) + ", " + cells_of(others)),
                             add_row);
      for (size_t i = 0; i < count; ++i) {
        varieties[columns[i]] = {static_cast<double>(alone[i].size()),
                                 static_cast<double>(combined[i].size())};
      }
      columns = columns.subspan(count);
    }
    return varieties;
  }

  // Keys are the columns named like one, and then those that tell rows of one time apart.
  void guess_keys(bool expects_duplicates) {
    const auto may_be_key = [](const Profile& profile, auto&) {
      return profile.filled > 0 &&
             (!profile.mostly(profile.numbers) || profile.mostly(profile.integers));
    };
    Indexes named_keys = free_columns(may_be_key);
    if (named_keys.empty()) return;
    std::erase_if(named_keys, [&](size_t i) { return !is_key_name(name_of(i)); });
    const double rows = count_rows();
    Indexes identity = time_columns_;
    identity.insert(identity.end(), choice_.keys.begin(), choice_.keys.end());
    const auto candidates = [&](const Indexes& columns) {
      std::map<size_t, Variety> varieties = measure_varieties(columns, identity);
      // An order's number is no key.
      std::erase_if(varieties, [&](const auto& each) { return each.second.alone > rows / 2 + 1; });
      return varieties;
    };
    const auto add_key = [&](size_t column) {
      choice_.keys.push_back(column);
      identity.push_back(column);
      taken_.insert(column);
    };
    for (const auto& [column, variety] : candidates(named_keys)) add_key(column);
    double distinct = measure_varieties({&choice_.time, 1}, identity)[choice_.time].combined;
    while (distinct < 0.95 * rows) {
      // The best column tells the most further rows apart for each of its own values.
      const std::map<size_t, Variety> varieties = candidates(free_columns(may_be_key));
      const auto best = std::ranges::max_element(varieties, {}, [&](const auto& each) {
        return (each.second.combined / distinct - 1) / std::max(each.second.alone - 1, 1.0);
      });
      if (best == varieties.end() || best->second.combined < 1.05 * distinct) break;
      if (expects_duplicates) {
        fail_invalid(
            "rows of one time differ in '{}'; say with --id-cols which columns make a series, or "
            "give --id-cols '' for none",
            name_of(best->first));
      }
      add_key(best->first);
      distinct = best->second.combined;
    }
    std::ranges::sort(choice_.keys);
    if (!choice_.keys.empty()) show_guess("--id-cols", names_of(choice_.keys, ","));
  }

  const Database& database_;
  const RawTable& table_;
  std::vector<Profile> profiles_;
  // Keyed in lower case.
  std::map<std::string, size_t> by_name_;
  std::set<size_t> taken_;
  Indexes time_columns_;
  std::optional<double> rows_;
  std::vector<std::string> guesses_;
  ColumnChoice choice_;
};

}  // namespace

ColumnChoice choose_columns(const Database& database, const RawTable& table,
                            const FileOptions& options) {
  return Chooser(database, table).choose(options);
}

}  // namespace ainode

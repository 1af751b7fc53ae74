#include "ainode/cli/files/column_choice.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cctype>
#include <ranges>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/time_joiner.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

constexpr std::string_view kOrSeveral = ", or list several in --value-cols";

// A message need not list a thousand columns.
std::string abridge(std::string_view names) { return shorten(names, 500); }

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
    if (const auto name = options.argument("time_col")) times_ = {take("--time-col", *name)};
    if (const auto name = options.argument("value_col")) {
      if (options.lists.contains("value_cols"))
        fail_invalid("give --value-col or --value-cols, not both");
      values_ = {take("--value-col", *name)};
    }
    for (const std::string role :
         {"value_cols", "id_cols", "future_covariate_cols", "past_covariate_cols", "group_cols"}) {
      Indexes& columns = choice_.roles[role];
      std::string flag = "--" + role;
      std::ranges::replace(flag, '_', '-');
      for (const std::string& name : names_in(options.list(role))) {
        columns.push_back(role == "group_cols" ? add_key(flag, name) : take(flag, name));
        if (role.ends_with("covariate_cols") && profiles_[columns.back()].is_numeric())
          choice_.numeric.insert(columns.back());
      }
    }
    for (const std::string& set : options.list("grouping_sets")) add_grouping_set(set);
    if (times_.empty()) times_ = {guess_time()};
    choice_.time_sql = joiner_.join_to(times_);
    if (!options.argument("time_col")) {
      for (const size_t time : times_) refuse_second_time(time);
    }
    if (times_.size() > 1) note("the time is joined from " + names_of(times_));
    choice_.roles["time_col"] = {times_[0]};
    if (values_.empty()) values_ = {guess_value()};
    choice_.numeric.insert(values_.begin(), values_.end());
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
    return join(columns | std::views::transform([&](size_t i) { return name_of(i); }), separator);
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
  size_t add_key(std::string_view flag, const std::string& name) {
    const size_t column = find(flag, name);
    if (std::ranges::count(keys_, column) == 0) keys_.push_back(take(flag, name));
    return column;
  }

  void add_grouping_set(std::string_view set) {
    set = trim(set);
    if (set.starts_with('(') && set.ends_with(')')) set = trim(set.substr(1, set.size() - 2));
    const std::vector<std::string_view> parts = split(set, ',');
    Indexes columns;
    for (const std::string& name : names_in({parts.begin(), parts.end()})) {
      if (!name.empty()) columns.push_back(add_key("--grouping-sets", name));
    }
    choice_.grouping_sets.push_back(names_of(columns));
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

  // Tables side by side repeat the time's name, which RawTable or pandas has then numbered.
  void refuse_second_time(size_t time) const {
    const std::string name = lower_case(name_of(time));
    for (size_t other = time + 1; other < profiles_.size(); ++other) {
      const std::string numbered = lower_case(name_of(other));
      if (numbered != formatted("{}_{}", name, other + 1) && numbered != name + ".1") continue;
      const std::string differ = formatted("count_if({} IS DISTINCT FROM {}) > 0",
                                           RawTable::column(time), RawTable::column(other));
      if (database_.table(table_.select(other, differ))[0][0] != "true") continue;
      fail_invalid(
          "the file has tables side by side, with the times '{}' and '{}'; name the columns of one "
          "table with --time-col and --value-col, or give each table a file of its own",
          name_of(time), name_of(other));
    }
  }

  size_t guess_time() {
    Indexes columns = free_columns([](const Profile& profile, auto&) { return profile.is_time(); });
    if (const std::optional<size_t> year = joiner_.find_part("year");
        columns.empty() && year &&
        (joiner_.find_part("quarter") || joiner_.find_part("month") || joiner_.find_part("week") ||
         joiner_.find_part("doy"))) {
      columns = {*year};
    } else if (columns.empty()) {
      columns = free_columns([](const Profile& profile, const std::string& name) {
        return profile.filled > 0 && (is_time_name(name) || time_part_of(name) == "year");
      });
    }
    return take_only("--time-col", "the time", columns, is_time_name);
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

  // The variety of each of `columns`, alone and combined with `others`. DuckDB takes seconds to
  // plan and run such counts for thousands of columns.
  std::map<size_t, Variety> measure_varieties(std::span<const size_t> columns,
                                              const Indexes& others, double rows) const {
    // A pass keeps up to two hashes for each cell, so a huge file takes several.
    const size_t most_columns = 1 + static_cast<size_t>(50e6 / (rows + 1));
    const auto cells_of = [](std::span<const size_t> some) {
      return join(some | std::views::transform(RawTable::column));
    };
    const auto hash = [](Cell cell) {
      return std::hash<std::string_view>()(trim(cell.value_or("")));
    };
    std::map<size_t, Variety> varieties;
    while (!columns.empty()) {
      const size_t count = std::min(columns.size(), most_columns);
      std::vector<boost::unordered_flat_set<size_t>> alone(count);
      std::vector<boost::unordered_flat_set<size_t>> combined(count);
      const auto add_row = [&](std::span<const Cell> cells) {
        size_t of_others = 0;
        for (const Cell cell : cells.subspan(count)) boost::hash_combine(of_others, hash(cell));
        for (size_t i = 0; i < count; ++i) {
          size_t own = hash(cells[i]);
          if (cells[i]) alone[i].insert(own);
          boost::hash_combine(own, of_others);
          combined[i].insert(own);
        }
      };
      database_.for_each_row(
          table_.select(times_[0], cells_of(columns.first(count)) + ", " + cells_of(others)),
          add_row);
      for (size_t i = 0; i < count; ++i)
        varieties[columns[i]] = {static_cast<double>(alone[i].size()),
                                 static_cast<double>(combined[i].size())};
      columns = columns.subspan(count);
    }
    return varieties;
  }

  bool looks_like_a_time(size_t column) const {
    const Profile& profile = profiles_[column];
    const bool has_digits =
        profile.examples.begin()->find_first_of("0123456789") != std::string::npos;
    return profile.mostly(profile.month_names) || profile.mostly(profile.times_of_day) ||
           (has_digits && !time_part_of(name_of(column)).empty()) ||
           (has_digits &&
            std::ranges::any_of(
                split("year yyyy quarter month week hour period interval time", ' '),
                [&](auto word) { return bare(name_of(column)).find(word) != std::string::npos; }));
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
    const double rows = std::stod(database_.table(table_.select(times_[0], "count(*)"))[0][0]);
    Indexes identity = times_;
    identity.insert(identity.end(), keys_.begin(), keys_.end());
    const auto candidates = [&](const Indexes& columns) {
      std::map<size_t, Variety> varieties = measure_varieties(columns, identity, rows);
      // An order's number is no key.
      std::erase_if(varieties, [&](const auto& each) { return each.second.alone > rows / 2 + 1; });
      return varieties;
    };
    const auto add_key = [&](size_t column) {
      keys_.push_back(column);
      identity.push_back(column);
      taken_.insert(column);
    };
    for (const auto& [column, variety] : candidates(named_keys)) add_key(column);
    double distinct = measure_varieties({times_.data(), 1}, identity, rows)[times_[0]].combined;
    while (distinct < 0.95 * rows) {
      // The best column tells the most further rows apart for each of its own values. Among equals,
      // names say more than numbers.
      const std::map<size_t, Variety> varieties = candidates(free_columns(may_be_key));
      const auto best = std::ranges::max_element(varieties, {}, [&](const auto& each) {
        return std::pair(
            (each.second.combined / distinct - 1) / std::max(each.second.alone - 1, 1.0),
            profiles_[each.first].numbers == 0);
      });
      if (best == varieties.end() || best->second.combined < 1.05 * distinct) break;
      if (looks_like_a_time(best->first)) {
        fail_invalid(
            "rows of one time differ in '{}', which looks like a part of the time; give the file "
            "one column with whole dates or times, or if those are separate series, name their "
            "keys with --id-cols",
            name_of(best->first));
      }
      if (expects_duplicates) {
        fail_invalid(
            "rows of one time differ in '{}'; say with --id-cols which columns make a series, or "
            "give --id-cols '' for none",
            name_of(best->first));
      }
      add_key(best->first);
      distinct = best->second.combined;
    }
    std::ranges::sort(keys_);
    if (!keys_.empty()) show_guess("--id-cols", names_of(keys_, ","));
  }

  const Database& database_;
  const RawTable& table_;
  std::vector<Profile> profiles_;
  // Keyed in lower case.
  std::map<std::string, size_t> by_name_;
  std::set<size_t> taken_;
  TimeJoiner joiner_{database_, table_, profiles_, taken_};
  std::vector<std::string> guesses_;
  ColumnChoice choice_;
  // The time's own column, and then those of its further parts.
  Indexes times_;
  Indexes& values_ = choice_.roles["value_cols"];
  Indexes& keys_ = choice_.roles["id_cols"];
};

}  // namespace

ColumnChoice choose_columns(const Database& database, const RawTable& table,
                            const FileOptions& options) {
  return Chooser(database, table).choose(options);
}

}  // namespace ainode

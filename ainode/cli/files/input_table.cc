#include "ainode/cli/files/input_table.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "ainode/cli/files/column_choice.h"
#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/extra_rows.h"
#include "ainode/cli/files/local_times.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelling.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// "Total", "Grand total:", "Sum 2025".
bool is_total(std::string_view cell) {
  const auto words = split(kTotalWords, '|');
  std::string lowered = lower_case(cell);
  std::ranges::replace_if(lowered, [](char byte) { return byte == ':' || byte == '-'; }, ' ');
  return std::ranges::any_of(split(lowered, ' '), [&](std::string_view word) {
    return std::ranges::count(words, word) > 0;
  });
}

// Remembers what was made of recent cells, since every series repeats the same times.
template <typename Answer>
class Memo {
 public:
  Answer of(std::string_view cell, const auto& work_out) {
    constexpr size_t kMostCells = 100'000;
    if (answers_.size() == kMostCells) answers_.clear();
    key_ = cell;
    const auto [entry, is_new] = answers_.try_emplace(key_);
    if (is_new) entry->second = work_out(cell);
    return entry->second;
  }

 private:
  std::string key_;
  std::unordered_map<std::string, Answer> answers_;
};

// Copies the chosen columns into the table `rows`, in two passes: time, values, covariates, keys.
class Loader {
 public:
  Loader(const Database& database, const FileOptions& options)
      : database_(database),
        options_(options),
        table_(database, options),
        choice_(choose_columns(database, table_, options)),
        numbers_(table_),
        times_(table_, time_column_, choice_.time_sql == RawTable::column(time_column_), options) {
    for (const char* role :
         {"time_col", "value_cols", "future_covariate_cols", "past_covariate_cols", "id_cols"}) {
      for (const size_t column : choice_.roles.at(role))
        columns_.push_back({column, choice_.numeric.contains(column)});
    }
    for (size_t i = columns_.size() - key_count_; i < columns_.size(); ++i)
      keys_sql_ += formatted(", rows.c{}", i);
  }

  InputTable load() {
    learn_spelling();
    copy_rows();
    drop_extra_rows();
    create_view();
    std::map<std::string, std::vector<std::string>> names;
    for (const auto& [role, columns] : choice_.roles) {
      for (const size_t column : columns) names[role].push_back(name_of(column));
    }
    const auto take = [&](const char* role) {
      return names.contains(role) ? std::move(names.extract(role).mapped())
                                  : std::vector<std::string>();
    };
    return {times_.type(),
            take("time_col")[0],
            take("value_cols"),
            !options_.list("value_cols").empty(),
            take("id_cols"),
            names,
            settle_zone(database_, times_, keys_sql_, options_),
            choice_.grouping_sets};
  }

 private:
  using Row = std::span<const std::string_view>;
  struct Column {
    size_t column = 0;
    bool is_numeric = false;
  };
  // A row whose time cannot be read, with its value and that one's column.
  struct Untimed {
    std::string time;
    std::string value;
    size_t column = 0;
  };

  const std::string& name_of(size_t column) const { return table_.names()[column]; }

  std::string_view time_in(Row row) const { return has_pattern_ ? row[columns_.size()] : row[0]; }

  // Of the first target that has something in this row, or else of the first.
  size_t value_place(Row row) const {
    const Row values = row.subspan(1, value_count_);
    const auto found = std::ranges::find_if_not(values, is_missing_mark);
    return found == values.end() ? 1 : 1 + (found - values.begin());
  }

  // Cells are trimmed. After `columns_` come the time as a pattern reads it, if there is one, and
  // the file's first cell, where a total has its label.
  void for_each_row(const std::function<void(Row)>& on_row) const {
    std::vector<std::string> selected = {choice_.time_sql};
    for (const Column& each : std::span(columns_).subspan(1)) {
      const std::string column = RawTable::column(each.column);
      selected.push_back(each.is_numeric
                             ? column
                             : formatted("nfc_normalize(replace({}, chr(160), ' '))", column));
    }
    if (has_pattern_) {
      selected.push_back(formatted("try_strptime(trim({}), {})::VARCHAR", choice_.time_sql,
                                   sql_text(options_.date_format.value_or(""))));
    }
    selected.push_back(RawTable::column(0));
    std::vector<std::string_view> row(selected.size());
    database_.for_each_row(formatted("SELECT {} FROM {}", join(selected), table_.source()),
                           [&](std::span<const Cell> cells) {
                             std::ranges::transform(cells, row.begin(), [](Cell cell) {
                               return trim_cell(cell.value_or(""));
                             });
                             on_row(row);
                           });
  }

  void learn_spelling() {
    Memo<bool> seen;
    for_each_row([&](Row row) {
      if (!seen.of(time_in(row), [&](auto cell) { return times_.see(cell); })) return;
      for (size_t i = 1; i < columns_.size(); ++i) {
        if (columns_[i].is_numeric) numbers_.see(columns_[i].column, row[i]);
      }
    });
    times_.settle();
    numbers_.settle();
  }

  void copy_rows() {
    std::vector<std::string> declared = {"c0 BIGINT"};
    for (size_t i = 1; i < columns_.size(); ++i) {
      declared.push_back(formatted("c{}{}", i, columns_[i].is_numeric ? " DOUBLE" : " VARCHAR"));
    }
    database_.execute(
        formatted("CREATE TABLE rows ({}, period INTEGER, part BIGINT)", join(declared)));
    Appender appender(database_, "rows");
    Memo<std::optional<TimeSpelling::Reading>> read;
    for_each_row([&](Row row) {
      const auto time = read.of(time_in(row), [&](auto cell) { return times_.read(cell); });
      time ? append(*time, row, appender) : skip(row);
    });
    if (periods_.empty() && !footnotes_.empty()) reject(footnotes_.begin()->second);
    if (periods_.empty())
      fail_invalid("the file has no row with a time in '{}'", name_of(time_column_));
    if (skipped_ > 0) {
      note(formatted("skipped {} with no time, such as '{}'", counted(skipped_, "row"),
                     shorten(skipped_example_, 60)));
    }
    appender.finish();
  }

  void drop_extra_rows() const {
    if (periods_.size() > 1) drop_totals(database_, keys_sql_);
    // Among events, a new page looks like a new table, and -99.99 is a price.
    if (!options_.argument("duplicates")) {
      if (part_ > 0) drop_further_tables(database_, keys_sql_);
      for (const auto& [column, number] : placeholders_)
        clear_placeholder(database_, column, number);
    }
    if (footnotes_.empty()) return;
    for (const auto& row : database_.table("SELECT DISTINCT part FROM rows ORDER BY 1")) {
      if (const auto found = footnotes_.find(std::stoll(row[0])); found != footnotes_.end())
        reject(found->second);
    }
  }

  void append(const TimeSpelling::Reading& time, Row row, Appender& appender) {
    appender.add(time.time);
    for (size_t i = 1; i < columns_.size(); ++i) {
      if (columns_[i].is_numeric) {
        const std::optional<double> number = numbers_.read(columns_[i].column, row[i]);
        if (number && is_placeholder(*number)) placeholders_.emplace(i, *number);
        appender.add(number);
      } else {
        // Among words, NA is Namibia, and "none" is a kind of promotion.
        appender.add(row[i].empty() ? Cell() : Cell(row[i]));
      }
    }
    appender.add(static_cast<int64_t>(time.period));
    appender.add(part_);
    appender.end_row();
    periods_.insert(time.period);
    has_rows_in_part_ = true;
  }

  // A row with no time may be a total, a comment or the header again. Another that has a value may
  // only follow the table, and then not look like a misspelt date.
  void skip(Row row) {
    const size_t place = value_place(row);
    part_ += std::exchange(has_rows_in_part_, false) ? 1 : 0;
    if (row[0].empty() && row[place].empty() && row.back().empty()) return;
    const Untimed untimed{std::string(row[0]), std::string(row[place]), columns_[place].column};
    const bool is_header = lower_case(untimed.value) == lower_case(name_of(untimed.column));
    const bool has_digit = row[0].find_first_of("0123456789") != std::string_view::npos;
    if (has_digit && is_number(untimed.value) && !is_total(row[0])) reject(untimed);
    if (!is_header && !is_missing_mark(untimed.value) && !row.back().starts_with('#') &&
        std::ranges::none_of(row, is_total)) {
      footnotes_.try_emplace(part_, untimed);
    }
    if (skipped_++ == 0)
      skipped_example_ =
          row.back().empty() ? untimed.time + untimed.value : std::string(row.back());
  }

  [[noreturn]] void reject(const Untimed& row) const {
    const auto& [time, value, column] = row;
    if (!is_number(value)) {
      fail_invalid(
          "{} and no time, and more rows follow; if a second table starts there, give it a file of "
          "its own",
          table_.describe(column, value));
    }
    if (time.empty()) {
      fail_invalid("{} and no time; fill it in, or remove the row", table_.describe(column, value));
    }
    fail_invalid(
        "{}, which is not a time as the column spells them; correct it, or give --date-format, "
        "such as dmy, mdy or '%d.%m.%Y %H.%M'",
        table_.describe(time_column_, time));
  }

  void create_view() const {
    constexpr std::array<std::string_view, 4> kByTimeType = {
        "c0", "make_timestamp(c0)::DATE", "make_timestamp(c0)", "make_timestamptz(c0)"};
    // A file, unlike a table, has an order, which says what came first and last at one time.
    const std::string how = lower_case(options_.argument("duplicates").value_or(""));
    const bool breaks_ties = how == "first" || how == "last";
    const std::string same = "PARTITION BY rows.c0" + keys_sql_;
    const std::string order = how == "last" ? "rows.rowid DESC" : "rows.rowid";

    std::vector<std::string> selected;
    for (size_t i = 0; i < columns_.size(); ++i) {
      std::string cell = i == 0 ? std::string(kByTimeType.at(static_cast<size_t>(times_.type())))
                                : formatted("rows.c{}", i);
      // The row that is kept has the first target's value, and may lack the others'.
      if (breaks_ties && i > 1 && i <= value_count_)
        cell =
            formatted("first_value({0}) OVER ({1} ORDER BY {0} IS NULL, {2})", cell, same, order);
      selected.push_back(formatted("{} AS {}", cell, sql_name(name_of(columns_[i].column))));
    }
    database_.execute(formatted(
        "CREATE VIEW input AS SELECT {} FROM rows{}", join(selected),
        breaks_ties ? formatted(" QUALIFY row_number() OVER ({} ORDER BY rows.c1 IS NULL, {}) = 1",
                                same, order)
                    : ""));
  }

  const Database& database_;
  const FileOptions& options_;
  const bool has_pattern_ = options_.date_format.value_or("").find('%') != std::string::npos;
  const RawTable table_;
  const ColumnChoice choice_;
  const size_t time_column_ = choice_.roles.at("time_col")[0];
  const size_t value_count_ = choice_.roles.at("value_cols").size();
  const size_t key_count_ = choice_.roles.at("id_cols").size();
  std::vector<Column> columns_;
  std::string keys_sql_;
  NumberSpelling numbers_;
  TimeSpelling times_;

  // These describe the rows that have been copied, as extra_rows.h does.
  std::set<Period> periods_;
  int64_t part_ = 0;
  bool has_rows_in_part_ = false;
  std::set<std::pair<size_t, double>> placeholders_;
  int64_t skipped_ = 0;
  std::string skipped_example_;
  // By part: a skipped row above it, which is an error unless the table has ended there.
  std::map<int64_t, Untimed> footnotes_;
};

}  // namespace

std::vector<std::string> InputTable::series_columns(const Database& database,
                                                    std::string_view results) const {
  std::vector<std::string> names = database.columns_of(formatted("FROM {}", results));
  names.resize(id_cols.size());
  if (has_targets) names.emplace_back("target");
  if (!grouping_sets.empty()) names.push_back(result_column("grouped_by"));
  return names;
}

std::string InputTable::result_column(std::string name) const {
  while (std::ranges::count(id_cols, name, lower_case) > 0) name += "_result";
  return name;
}

std::string InputTable::is_summed(size_t key, std::string_view table_prefix) const {
  if (grouping_sets.empty()) return "false";
  return formatted("NOT contains(', ' || {}{} || ', ', {})", table_prefix,
                   result_column("grouped_by"), sql_text(formatted(", {}, ", id_cols[key])));
}

std::string InputTable::depth_in_hierarchy() const {
  std::string depth = "0::INT";
  for (size_t key = 0; key < id_cols.size(); ++key)
    depth += formatted(" + if({}, 0, 1)", is_summed(key));
  return depth;
}

InputTable load_input(const Database& database, const FileOptions& options) try {
  return Loader(database, options).load();
} catch (const Error& error) {
  // DuckDB goes on to advise options that are not the user's to set.
  constexpr std::string_view kStart = "CSV Error on Line: ";
  std::string_view message = error.what();
  if (message.find(kStart) == std::string_view::npos) throw;
  message =
      message.substr(0, message.find("\nPossible")).substr(message.find(kStart) + kStart.size());
  fail_invalid(
      "cannot read line {}\nA cell that holds the delimiter must be in double quotes, with its own "
      "quotes doubled.",
      message);
}

}  // namespace ainode

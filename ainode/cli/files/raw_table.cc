#include "ainode/cli/files/raw_table.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/csv_layout.h"
#include "ainode/cli/files/csv_quotes.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/cli/files/text_file.h"
#include "ainode/cli/files/workbook.h"
#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode {

RawTable::RawTable(const Database& database, const FileOptions& options)
    : file_(open_seekable(options.path)), decimal_mark_(options.decimal_mark) {
  const std::string magic = head_of(file_, 4);
  if (magic == "PK\x03\x04" || magic == "\xd0\xcf\x11\xe0") {
    file_ = convert_sheet(file_, options);
    decimal_mark_ = decimal_mark_.value_or('.');
    open_text(options, ',');
  } else if (options.sheet) {
    fail_invalid("--sheet is for an Excel workbook, and {} is none", options.path);
  } else if (magic == "PAR1") {
    open_parquet(database);
  } else {
    file_ = decode_text(file_, options.encoding);
    open_text(options, options.delimiter);
  }
  unpivot(options);

  std::set<std::string> taken;
  names_ = database.apply("nfc_normalize(text)", names_);
  for (size_t i = 0; i < names_.size(); ++i) {
    std::string& name = names_[i];
    std::ranges::replace(name, '\n', ' ');
    if (name.empty()) name = formatted("column{}", i + 1);
    while (!taken.insert(lower_case(name)).second) name += formatted("_{}", i + 1);
  }
}

void RawTable::open_parquet(const Database& database) {
  const std::string reader = formatted("read_parquet({})", sql_text(path_of(file_)));
  names_ = database.columns_of("FROM " + reader);
  std::vector<std::string> aliases(names_.size());
  for (size_t i = 0; i < aliases.size(); ++i) aliases[i] = formatted("c{}", i);
  source_ = formatted("{} AS file({})", reader, join(aliases));
  decimal_mark_ = '.';
}

void RawTable::unpivot(const FileOptions& options) {
  const TimeHeads heads = find_time_heads(names_);
  // Whoever names one of those columns, or any other as the value, means the table as it is.
  std::set<std::string> given;
  for (const auto& [argument, list] : options.lists)
    std::ranges::transform(list, std::inserter(given, given.end()), bare);
  const auto is_given = [&](size_t i) { return given.contains(bare(names_[i])); };
  std::vector<std::string> values = options.list("value_cols");
  values.push_back(options.argument("value_col").value_or("value"));
  if (heads.columns.empty() || std::ranges::any_of(heads.columns, is_given) ||
      std::ranges::count(names_, bare(values[0]), bare) > 0)
    return;
  std::vector<std::string> names;
  std::string kept;
  std::vector<std::string> cells;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (std::ranges::binary_search(heads.columns, i)) {
      cells.push_back(column(i));
    } else {
      kept += formatted("c{} AS c{}, ", i, names.size());
      names.push_back(names_[i]);
    }
  }
  // A title, a footnote or the header again stays one row with no value. Another table's header
  // stays one whose value is a word.
  source_ = formatted(
      R"((SELECT {0}unnest(if(is_row, {1}, [NULL])) AS c{2}, unnest(if(is_row, cells, [if(cells[1:2] <> {5} AND is_header, c0::VARCHAR, NULL)])) AS c{3}
      FROM (SELECT *, [{4}] AS cells, coalesce(c0::VARCHAR = {7}, false) AS is_header,
        list_count(cells) > 0 AND cells[1:2] <> {5} AND NOT is_header AS is_row FROM {6})))",
      kept, sql_list(heads.times), names.size(), names.size() + 1, join(cells),
      sql_list({names_[heads.columns[0]], names_[heads.columns[1]]}), source_, sql_text(names_[0]));
  note(formatted("read the columns from '{}' to '{}' as times", names_[heads.columns.front()],
                 names_[heads.columns.back()]));
  names_ = std::move(names);
  names_.insert(names_.end(), {heads.name, "value"});
}

void RawTable::open_text(const FileOptions& options, std::optional<char> delimiter) {
  std::string head = head_of(file_, kMiB);
  if (head.find('\0') != std::string::npos) {
    fail_invalid(
        "{} is not text, since it holds a NUL byte; give a CSV, TSV, Excel or Parquet file, or "
        "name its encoding, such as --encoding utf-16le",
        options.path);
  }
  if (std::ssize(head) < file_.size()) head.resize(head.rfind('\n') + 1);
  const CsvLayout layout = find_layout(head, delimiter);
  if (layout.skipped_lines > 0)
    note(formatted("skipped {} beside the header", counted(layout.skipped_lines, "line")));
  names_ = layout.names;
  delimiter_ = layout.delimiter;

  // The preamble becomes as many blank lines, so that line numbers still hold.
  head.resize(layout.preamble_bytes);
  std::ranges::replace_if(head, [](char byte) { return byte != '\n'; }, ' ');
  file_.write_at(0, head);
  std::ifstream text(path_of(file_));
  check_quotes(text, layout.delimiter, names_.size());

  std::vector<std::string> declared(names_.size());
  for (size_t i = 0; i < declared.size(); ++i) declared[i] = formatted("c{}: 'VARCHAR'", i);
  source_ = formatted(R"(read_csv({}, auto_detect = false, header = false, delim = {},
      columns = {{{}}}, quote = '"', escape = '"', null_padding = true, parallel = false))",
                      sql_text(path_of(file_)), sql_text({&layout.delimiter, 1}), join(declared));
  repeat_labels(layout.outline_labels, options);
}

void RawTable::repeat_labels(std::span<const std::string> first_labels,
                             const FileOptions& options) {
  const auto is_in = [&](const char* role, size_t i) {
    return std::ranges::count(options.list(role), bare(names_[i]), bare) > 0;
  };
  const auto has_times = [&](size_t i) {
    return is_time(first_labels[i]) || !time_part_of(names_[i]).empty();
  };
  const auto has_labels = [&](size_t i) {
    // An empty value or covariate is a missing one.
    if (is_in("value_cols", i) || is_in("future_covariate_cols", i) ||
        is_in("past_covariate_cols", i) ||
        bare(options.argument("value_col").value_or("value")) == bare(names_[i]))
      return false;
    return has_times(i) || is_key_name(names_[i]) || is_in("id_cols", i) ||
           (!is_missing_mark(first_labels[i]) && !is_number(without_flag(first_labels[i])));
  };
  size_t count = 0;
  while (count < first_labels.size() && has_labels(count)) ++count;
  if (count == 0) return;
  // A total must not get the time of the row above it.
  const std::string is_detail = formatted(
      R"(trim(c{0}) <> '' AND NOT regexp_matches(lower(c{0}), '\b({1})\b'))", count, kTotalWords);
  std::vector<std::string> so_far;
  std::vector<std::string> filled;
  for (size_t i = 0; i < count; ++i) {
    so_far.push_back(column(i));
    const std::string has_label = formatted("trim(concat({})) <> ''", join(so_far));
    const std::string latest = formatted(
        "last_value(if({} AND NOT is_page_top, concat(c{}), NULL) IGNORE NULLS) OVER (ORDER BY "
        "line)",
        has_label, i);
    filled.push_back(formatted("if(NOT {0} AND {1}, {2}, c{3}) AS c{3}", has_label,
                               has_times(i) ? is_detail : "NOT is_blank", latest, i));
    note(formatted("read an empty cell in '{}' as the label above it", names_[i]));
  }
  // At the top of a page is the header again, perhaps below a title.
  source_ = formatted(R"((SELECT * EXCLUDE (line, is_blank, is_page_top) REPLACE ({0})
      FROM (SELECT *, row_number() OVER () AS line, trim(concat(*COLUMNS(*))) = '' AS is_blank,
          coalesce(c0 = {1} OR (lead(c0) OVER () = {1} AND trim(concat(*COLUMNS(* EXCLUDE c0))) = ''), false) AS is_page_top
        FROM {2})
      ORDER BY line))",
                      join(filled), sql_text(names_[0]), source_);
}

std::string RawTable::describe(size_t index, std::string_view cell) const {
  const std::string what =
      formatted(" has {} in {}", sql_text(shorten(cell, 60)), sql_text(names_[index]));
  if (!delimiter_) return "a row" + what;
  const std::string edges = {*delimiter_, '"', ' '};
  std::ifstream text(path_of(file_));
  std::string line;
  for (int64_t number = 1; std::getline(text, line); ++number) {
    line = formatted(" {} ", line);
    for (size_t at = line.find(cell, 1); at != std::string::npos; at = line.find(cell, at + 1)) {
      if (edges.find(line[at - 1]) != std::string::npos &&
          edges.find(line[at + cell.size()]) != std::string::npos) {
        return formatted("line {}{}", number, what);
      }
    }
  }
  return "a row" + what;
}

}  // namespace ainode

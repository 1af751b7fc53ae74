#include "ainode/cli/files/csv_layout.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "ainode/cli/files/column_names.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/error.h"
#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

struct Record {
  size_t offset = 0;
  std::vector<std::string> cells;

  int64_t filled() const {
    return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
  }
};

// The first few hundred that are not empty.
std::vector<Record> split_records(std::string_view text, char delimiter) {
  constexpr size_t kMostRecords = 300;
  std::vector<Record> records;
  Record record;
  std::string cell;
  bool in_quotes = false;
  bool was_quoted = false;
  for (size_t i = 0; i <= text.size() && records.size() < kMostRecords; ++i) {
    const char character = i < text.size() ? text[i] : '\n';
    if (character == '"' && (was_quoted || trim(cell).empty())) {
      if (!in_quotes && was_quoted) cell += '"';
      in_quotes = !in_quotes;
      was_quoted = true;
    } else if (in_quotes || (character != delimiter && character != '\n')) {
      cell += character;
    } else {
      record.cells.emplace_back(trim_cell(cell));
      cell.clear();
      was_quoted = false;
      if (character != '\n') continue;
      if (record.filled() > 0) records.push_back(std::move(record));
      record = {i + 1};
    }
  }
  return records;
}

// The most common number of cells above one, and how many records have it.
std::pair<int64_t, int64_t> usual_width(const std::vector<Record>& records) {
  std::vector<int64_t> widths;
  for (const Record& record : records) {
    if (record.cells.size() > 1) widths.push_back(std::ssize(record.cells));
  }
  if (widths.empty()) return {0, 0};
  const int64_t width = mode_of(widths).value;
  return {width, std::ranges::count(widths, width)};
}

// The comma is last among equals, since it also stands in numbers and text.
char find_delimiter(std::string_view head) {
  constexpr std::array kDelimiters = {'\t', ';', '|', ','};
  return *std::ranges::max_element(kDelimiters, {}, [&](char delimiter) {
    const auto records = static_cast<double>(usual_width(split_records(head, delimiter)).second);
    return delimiter == ',' ? 0.9 * records : records;
  });
}

bool is_datum(std::string_view cell) {
  return !is_missing_mark(cell) && (is_time(cell) || is_number(cell));
}

bool is_label(std::string_view cell) { return !is_missing_mark(cell) && !is_datum(cell); }

// Tells rows from other records by the columns in which most records have a time or a number.
class RowFinder {
 public:
  RowFinder(const std::vector<Record>& records, size_t width) : records_(records), width_(width) {
    for (size_t column = 0; column < width; ++column) {
      int64_t lead = 0;
      for (const Record& record : records) {
        if (record.cells.size() < width || is_missing_mark(record.cells[column])) continue;
        lead += is_datum(record.cells[column]) ? 1 : -1;
      }
      if (lead >= 0) data_columns_.push_back(column);
    }
  }

  size_t first_row() const {
    const auto is_row = [this](const Record& record) {
      return count(record, is_datum) > 0 && count(record, is_label) == 0;
    };
    // Above the header, "Exported,2025-02-01" may pass for a row.
    constexpr int kMostLookalikes = 3;
    auto first = std::ranges::find_if(records_, [this](const Record& record) {
      return count(record, is_label) > 1 && count(record, is_datum) == 0;
    });
    if (first == records_.end() ||
        std::count_if(records_.begin(), first, is_row) > kMostLookalikes ||
        std::none_of(first, records_.end(), is_row)) {
      first = records_.begin();
    }
    first = std::find_if(first, records_.end(), is_row);
    // A row with a bad number must be reported, not taken for the header.
    while (first != records_.begin() && count(*(first - 1), is_time) > 0 &&
           !is_label((first - 1)->cells[data_columns_.front()]))
      --first;
    return first - records_.begin();
  }

 private:
  // Of the record's cells in the data columns.
  int64_t count(const Record& record, bool (*holds)(std::string_view)) const {
    if (record.cells.size() < width_) return 0;
    return std::ranges::count_if(data_columns_, [&](size_t i) { return holds(record.cells[i]); });
  }

  const std::vector<Record>& records_;
  size_t width_;
  std::vector<size_t> data_columns_;
};

// The header is the fullest line, and a comment only if no other line has several names. A line of
// units may be as full, and follow it.
const Record& find_header(std::span<const Record> preamble) {
  return *std::ranges::max_element(preamble, {}, [](const Record& record) {
    const auto is_unit = [](const std::string& cell) {
      return cell.starts_with('(') || cell.starts_with('[');
    };
    const bool names_time = std::ranges::any_of(record.cells, is_time_name);
    // In a table of two columns, "Source,Till" above the header is as full as it.
    const bool prefers_first = names_time || record.cells.size() > 2;
    const auto offset = static_cast<int64_t>(record.offset);
    const std::set<std::string> distinct(record.cells.begin(), record.cells.end());
    return std::tuple(
        record.filled() > 1 && !record.cells.front().starts_with('#'),
        std::ranges::count_if(
            distinct, [](const std::string& cell) { return !cell.empty() && !is_datum(cell); }),
        -std::ranges::count_if(record.cells, is_unit), names_time,
        prefers_first ? -offset : offset);
  });
}

// Gives a name to each column that rows may have. DuckDB refuses a row with more.
void fit_names(std::vector<std::string>& names, std::span<const Record> rows, size_t width) {
  if (names.size() >= width) return;
  // R writes the numbers of the rows, and no name above them.
  int64_t number = 0;
  const bool is_numbered = std::ranges::all_of(rows, [&](const Record& row) {
    const int64_t before = std::exchange(number, parse_integer(row.cells.front()).value_or(0));
    return row.cells.size() == names.size() + 1 && number > before &&
           parse_integer(rows.front().cells.front()) == 1;
  });
  const bool has_spare_cells = std::ranges::all_of(rows, [&](const Record& row) {
    return row.cells.size() <= names.size() || row.cells[names.size()].empty();
  });
  if (has_spare_cells) {
    names.resize(width);
  } else if (is_numbered && (!is_time_name(names.front()) || rows.front().cells[1].size() >= 4)) {
    names.insert(names.begin(), "");
  }
}

// Makes one header of a line of years above a line of their months or quarters.
void join_header_lines(std::vector<Record>& records) {
  for (size_t line = 1; line < std::min<size_t>(records.size(), 20); ++line) {
    std::vector<std::string> names = records[line].cells;
    std::string year;
    int64_t times = 0;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string above =
          i < records[line - 1].cells.size() ? records[line - 1].cells[i] : "";
      if (!above.empty()) year = above.size() == 4 && parse_integer(above) ? above : "";
      if (names[i].empty()) names[i] = above;
      if (year.empty() || !is_label(names[i]) || !is_time(year + " " + names[i])) continue;
      names[i] = year + " " + names[i];
      ++times;
    }
    if (times < 3) continue;
    records[line].cells = std::move(names);
    records[line - 1].cells.clear();
    return;
  }
}

// Whether the column has each label once, and most labels have empty cells below them. A label may
// come again under another label to its left.
bool is_outline(std::span<const Record> rows, size_t column) {
  const auto is_filled = [](const std::string& cell) { return !cell.empty(); };
  std::set<std::string_view> labels;
  bool follows_label = false;
  int64_t lead = 0;
  for (const Record& row : rows) {
    const std::span<const std::string> cells = row.cells;
    if (cells.size() < column + 3 || std::ranges::none_of(cells.subspan(column + 2), is_filled))
      continue;
    // A subtotal has a label and nothing beside it, and shows nothing of the groups' sizes.
    if (is_filled(cells[column]) && !is_filled(cells[column + 1])) continue;
    if (std::ranges::any_of(cells.first(column), is_filled)) labels.clear();
    const bool has_label = is_filled(cells[column]);
    if (has_label && !labels.insert(cells[column]).second) return false;
    if (std::exchange(follows_label, has_label)) lead += has_label ? -1 : 1;
  }
  return lead > 0 && column < rows.front().cells.size() && is_filled(rows.front().cells[column]);
}

}  // namespace

CsvLayout find_layout(std::string_view head, std::optional<char> delimiter) {
  CsvLayout layout{.delimiter = delimiter ? *delimiter : find_delimiter(head)};
  std::vector<Record> records = split_records(head, layout.delimiter);
  join_header_lines(records);
  if (records.empty()) fail_invalid("the file is empty");
  const int64_t width = usual_width(records).first;
  if (width == 0) {
    fail_invalid(
        "the file has one column, and needs a time and a value in each row; if something other "
        "than a comma, semicolon, tab or bar separates them, give --delimiter");
  }
  // A header that has times across it would pass for a row.
  const auto has_heads = [](const Record& record) {
    return !find_time_heads(record.cells).columns.empty();
  };
  auto header = std::ranges::find_if(
      records, [&](const Record& record) { return 2 * record.filled() > width; });
  const bool is_wide = records.end() - header > 1 && has_heads(*header) &&
                       std::ranges::count_if(header[1].cells, is_time) < 3 &&
                       (!has_heads(header[1]) || std::ranges::any_of(header->cells, is_label));
  auto first_row = is_wide ? header + 1 : records.begin() + RowFinder(records, width).first_row();
  if (first_row == records.end()) fail_invalid("the file has no row with a time and a number");
  if (first_row == records.begin()) {
    layout.names.resize(width);
  } else {
    if (!is_wide)
      header = records.begin() + (&find_header({records.begin(), first_row}) - records.data());
    // Under the header, a line with a number is a row, even if its time cannot be read.
    first_row = std::find_if(header + 1, first_row, [&](const Record& record) {
      return std::ssize(record.cells) >= width && std::ranges::any_of(record.cells, is_number);
    });
    layout.names = header->cells;
    // A title is no header.
    if (layout.names.size() == 1) layout.names.assign(width, "");
    fit_names(layout.names, {first_row, records.end()}, width);
    layout.skipped_lines = static_cast<int>(first_row - records.begin()) - 1;
  }
  layout.preamble_bytes = first_row->offset;
  constexpr size_t kMostLevels = 6;
  for (size_t i = 0; i < kMostLevels && is_outline({first_row, records.end()}, i); ++i)
    layout.outline_labels.push_back(first_row->cells[i]);
  return layout;
}

}  // namespace ainode

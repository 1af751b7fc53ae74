#include "ainode/files/csv_layout.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "ainode/base/error.h"
#include "ainode/files/spelled_number.h"
#include "ainode/files/spelled_time.h"
#include "ainode/series/spacing.h"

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

bool is_datum(const std::string& cell) {
  return !is_missing_mark(cell) && (is_time(cell) || is_number(cell));
}

// The first record that has a time or a number, or a gap, wherever most records have one.
size_t find_first_row(const std::vector<Record>& records, size_t width) {
  std::vector<size_t> data_columns;
  for (size_t column = 0; column < width; ++column) {
    int64_t lead = 0;
    for (const Record& record : records) {
      if (record.cells.size() < width || is_missing_mark(record.cells[column])) continue;
      lead += is_datum(record.cells[column]) ? 1 : -1;
    }
    if (lead >= 0) data_columns.push_back(column);
  }
  const auto is_row = [&](const Record& record, bool may_have_a_typo) {
    if (record.cells.size() < width) return false;
    const auto fits = [&](size_t i) {
      return is_datum(record.cells[i]) || is_missing_mark(record.cells[i]);
    };
    const auto has = [&](size_t i) {
      return may_have_a_typo ? is_time(record.cells[i]) : is_datum(record.cells[i]);
    };
    return std::ranges::any_of(data_columns, has) &&
           (may_have_a_typo ? fits(data_columns.front()) : std::ranges::all_of(data_columns, fits));
  };
  auto first =
      std::ranges::find_if(records, [&](const Record& each) { return is_row(each, false); });
  // A row with a bad number must be reported, not taken for the header.
  while (first != records.begin() && is_row(*(first - 1), true)) --first;
  return first - records.begin();
}

// The header is the fullest line; a line of units may be as full, and follow it.
const Record& find_header(std::span<const Record> preamble) {
  return *std::ranges::max_element(preamble, {}, [](const Record& record) {
    const auto is_unit = [](const std::string& cell) {
      return cell.starts_with('(') || cell.starts_with('[');
    };
    const bool names_time = std::ranges::any_of(record.cells, is_time_name);
    return std::tuple(
        record.filled() - std::ranges::count_if(record.cells, is_datum),
        -std::ranges::count_if(record.cells, is_unit), names_time,
        names_time ? -static_cast<int64_t>(record.offset) : static_cast<int64_t>(record.offset));
  });
}

}  // namespace

CsvLayout find_layout(std::string_view head, std::optional<char> delimiter) {
  CsvLayout layout{.delimiter = delimiter ? *delimiter : find_delimiter(head)};
  const std::vector<Record> records = split_records(head, layout.delimiter);
  if (records.empty()) fail_invalid("the file is empty");
  const int64_t width = usual_width(records).first;
  if (width == 0) {
    fail_invalid("the file has one column, and needs a time and a value in each row; if something ",
                 "other than a comma, semicolon, tab or bar separates them, give --delimiter");
  }
  const size_t first_row = find_first_row(records, width);
  if (first_row == records.size()) fail_invalid("the file has no row with a time and a number");
  layout.preamble_bytes = records[first_row].offset;
  if (first_row > 0) {
    layout.names = find_header(std::span(records).first(first_row)).cells;
    layout.skipped_lines = static_cast<int>(first_row) - 1;
  }
  layout.names.resize(std::max<size_t>(layout.names.size(), width));
  return layout;
}

bool is_time_name(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"t", "ts", "ds", "time", "timestamp", "datetime", "date", "datum", "fecha", "day", "week",
       "month", "quarter", "year", "period", "step"});
  return std::ranges::count(kNames, lower_case(name)) > 0;
}

}  // namespace ainode

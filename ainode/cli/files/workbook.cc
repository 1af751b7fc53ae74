#include "ainode/cli/files/workbook.h"

#include <zip.h>

#include <algorithm>
#include <pugixml.hpp>
#include <regex>

#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/cli/files/text_file.h"
#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

// "C12" as row 11 and column 2.
std::pair<size_t, size_t> place_of(std::string_view reference) {
  size_t column = 0;
  for (; reference > "A"; reference.remove_prefix(1)) column = 26 * column + reference[0] - 'A' + 1;
  return {parse_integer(reference).value_or(0) - 1, column - 1};
}

// Of a string, which may be in runs of several fonts.
std::string text_of(pugi::xml_node string) {
  std::string text = string.child_value("t");
  for (const pugi::xml_node run : string.children("r")) text += run.child_value("t");
  return text;
}

// ECMA-376 numbers its own formats. Others are dates or times if they have such a field.
bool is_time_format(int id, const std::string& code) {
  static const std::regex kLiteral(R"("[^"]*"|[\\_*].|\[h+\].*|\[[^\]]*\])");
  if (code.empty())
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return std::regex_replace(lower_case(shorten(code, 256)), kLiteral, "").find_first_of("ymdhs") !=
         std::string::npos;
}

class Workbook {
 public:
  Workbook(const File& file, char decimal_mark)
      : zip_(zip_open(path_of(file).c_str(), ZIP_RDONLY, nullptr), zip_discard),
        decimal_mark_(decimal_mark) {
    const pugi::xml_document book = read_part("xl/workbook.xml");
    const pugi::xml_document links = read_part("xl/_rels/workbook.xml.rels");
    if (!book.child("workbook"))
      fail_invalid(
          "the file is an archive, an .xls file, or a damaged or locked workbook; save it as .xlsx "
          "or CSV");
    for (const pugi::xml_node sheet : book.first_child().child("sheets")) {
      const std::string_view target =
          links.first_child()
              .find_child_by_attribute("Id", sheet.attribute("r:id").value())
              .attribute("Target")
              .value();
      names.emplace_back(sheet.attribute("name").value());
      parts_.push_back(target.starts_with('/') ? std::string(target.substr(1))
                                               : formatted("xl/{}", target));
    }
    counts_from_1904_ = book.first_child().child("workbookPr").attribute("date1904").as_bool();
    const pugi::xml_document strings = read_part("xl/sharedStrings.xml");
    for (const pugi::xml_node string : strings.first_child()) strings_.push_back(text_of(string));
    const pugi::xml_document styles = read_part("xl/styles.xml");
    for (const pugi::xml_node style : styles.first_child().child("cellXfs")) {
      const pugi::xml_attribute id = style.attribute("numFmtId");
      const pugi::xml_node format =
          styles.first_child().child("numFmts").find_child_by_attribute("numFmtId", id.value());
      shows_time_.push_back(is_time_format(id.as_int(), format.attribute("formatCode").value()));
    }
  }

  // All rows are equally wide.
  std::vector<std::vector<std::string>> read_sheet(size_t index) const {
    const pugi::xml_document sheet = read_part(parts_[index]);
    std::vector<std::vector<std::string>> rows;
    size_t width = 0;
    size_t row = -1;
    for (const pugi::xml_node cells : sheet.first_child().child("sheetData")) {
      row = cells.attribute("r").as_ullong(row + 2) - 1;
      size_t column = -1;
      for (const pugi::xml_node cell : cells.children("c")) {
        column =
            cell.attribute("r").empty() ? column + 1 : place_of(cell.attribute("r").value()).second;
        std::string text = read_cell(cell);
        if (text.empty()) continue;
        width = std::max(width, column + 1);
        if (row >= kMostCells || column >= kMostCells || (row + 1) * width > kMostCells)
          fail_invalid("the sheet '{}' spans over {} cells; save it as CSV", names[index],
                       kMostCells);
        rows.resize(std::max(rows.size(), row + 1));
        rows[row].resize(width);
        rows[row][column] = std::move(text);
      }
    }
    for (std::vector<std::string>& cells : rows) cells.resize(width);
    // A cell that is merged with those below it, such as a year or a key, counts for all its rows.
    for (const pugi::xml_node merged : sheet.first_child().child("mergeCells")) {
      const std::vector<std::string_view> ends = split(merged.attribute("ref").value(), ':');
      const auto [top, left] = place_of(ends.front());
      for (row = top; left < width && row < std::min(place_of(ends.back()).first, rows.size() - 1);
           ++row)
        rows[row + 1][left] = rows[top][left];
    }
    return rows;
  }

  std::vector<std::string> names;

 private:
  static constexpr size_t kMostCells = 50'000'000;

  // Empty if the workbook has no such part.
  pugi::xml_document read_part(const std::string& name) const {
    pugi::xml_document document;
    zip_stat_t entry{};
    if (!zip_ || zip_stat(zip_.get(), name.c_str(), ZIP_FL_NOCASE, &entry) != 0) return document;
    if (entry.size > kGiB) fail_invalid("the workbook holds over 1GiB; save the sheet as CSV");
    // With room for one byte more, libzip reaches the end and checks the sum.
    std::string xml(entry.size + 1, '\0');
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> part(
        zip_fopen_index(zip_.get(), entry.index, 0), zip_fclose);
    if (!part || std::cmp_not_equal(zip_fread(part.get(), xml.data(), xml.size()), entry.size) ||
        zip_fread(part.get(), &xml.back(), 1) != 0 ||
        !document.load_buffer(xml.data(), entry.size,
                              pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      fail_invalid("the workbook is damaged or cut short; get it again");
    }
    // Some programs write <x:row> for <row>.
    if (std::string_view(document.first_child().name()).find(':') == std::string_view::npos)
      return document;
    for (const pugi::xpath_node& each : document.select_nodes("//*"))
      each.node().set_name(std::string(split(each.node().name(), ':').back()).c_str());
    return document;
  }

  std::string read_cell(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    std::string value = cell.child_value("v");
    if (type == "inlineStr") return text_of(cell.child("is"));
    if (const size_t index = parse_integer(value).value_or(-1);
        type == "s" && index < strings_.size())
      return strings_[index];
    // A formula that no spreadsheet has worked out yet must not pass for a missing value.
    if (value.empty())
      return type == "n" && !cell.child("f").empty() ? formatted("={}", cell.child_value("f")) : "";
    if (type != "n") return value;
    const size_t style = cell.attribute("s").as_uint();
    const double days = parse_number(value).value_or(-1);
    if (style < shows_time_.size() && shows_time_[style] && days >= 0 && days < 3e6) {
      const std::string time = format_time(
          time_of_serial_day(days + (counts_from_1904_ ? 1462 : 0)), TimeType::kTimestamp);
      if (days <= 1) return days == 1 ? "24:00" : time.substr(11);
      return time.ends_with(" 00:00:00") ? time.substr(0, 10) : time;
    }
    std::ranges::replace(value, '.', decimal_mark_);
    return value;
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_;
  char decimal_mark_;
  std::vector<std::string> parts_;
  std::vector<std::string> strings_;
  // For each style.
  std::vector<bool> shows_time_;
  bool counts_from_1904_ = false;
};

size_t choose_sheet(const Workbook& workbook, const std::optional<std::string>& given) {
  const std::vector<std::string>& names = workbook.names;
  if (given) {
    size_t index = std::ranges::find(names, lower_case(*given), lower_case) - names.begin();
    if (index == names.size()) index = parse_integer(*given).value_or(0) - 1;
    if (index < names.size()) return index;
    fail_invalid("--sheet names '{}', and the workbook's sheets are {}", *given, join(names));
  }
  if (names.size() == 1) return 0;
  std::vector<size_t> tables;
  for (size_t index = 0; index < names.size() && tables.size() < 2; ++index) {
    int64_t numbers = 0;
    for (const auto& row : workbook.read_sheet(index))
      numbers += std::ranges::count_if(row, is_number);
    if (numbers >= 3) tables.push_back(index);
  }
  if (tables.size() != 1)
    fail_invalid("choose one of the workbook's sheets with --sheet: {}", join(names));
  note(formatted("guessed --sheet {}", sql_text(names[tables[0]])));
  return tables[0];
}

}  // namespace

File convert_sheet(const File& workbook, const FileOptions& options) {
  const Workbook book(workbook, options.decimal_mark.value_or('.'));
  std::string text;
  for (std::vector<std::string>& row : book.read_sheet(choose_sheet(book, options.sheet))) {
    for (std::string& cell : row) {
      std::ranges::replace_if(cell, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
      if (cell.find_first_of(",\"") != std::string::npos) cell = quote(cell, '"');
    }
    text += join(row, ",") + '\n';
  }
  File csv = File::temporary();
  csv.write_at(0, text);
  return csv;
}

}  // namespace ainode

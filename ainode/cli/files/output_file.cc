#include "ainode/cli/files/output_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

namespace fs = std::filesystem;

std::string csv_cell(std::string_view text, char delimiter, bool guards_formulas) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !parse_number(text);
  const std::string cell = (guards_formulas && is_formula ? "'" : "") + std::string(text);
  // Spreadsheets split at semicolons in some countries.
  const bool is_plain =
      cell.find_first_of(formatted("\"\n\r;\t{}", delimiter)) == std::string::npos;
  return is_plain ? cell : quote(cell, '"');
}

void write_to(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file;
  if (path != "-") file.open(path);
  std::ostream& out = path == "-" ? std::cout : file;
  write(out);
  if (!out.flush()) fail_errno(formatted("cannot write {}", path == "-" ? "the output" : path));
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  // A descriptor may lead to a regular file, which its owner has open and we must not replace.
  const bool is_descriptor = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  return path == "-" || is_descriptor || fs::is_other(path, absent);
}

}  // namespace

OutputFile::OutputFile(std::string path, const std::string& input_path) : path_(std::move(path)) {
  if (is_stream(path_)) return;
  std::error_code absent;
  if (fs::equivalent(path_, input_path, absent))
    fail_invalid("{} is the input; write to another file", path_);
  if (path_.empty() || fs::is_directory(path_, absent))
    fail_invalid("'{}' is not a file's name", path_);
  if (lower_case(path_).ends_with(".xlsx"))
    fail_invalid("cannot write a workbook; write a .csv file, which spreadsheets open");
  path_ = fs::weakly_canonical(fs::absolute(path_));
  if (access(fs::path(path_).parent_path().c_str(), W_OK) != 0)
    fail_errno(formatted("cannot write {}", path_));
}

bool OutputFile::is_file() const { return !is_stream(path_); }

std::string OutputFile::ending() const { return lower_case(fs::path(path_).extension().string()); }

void OutputFile::replace(const std::function<void(const std::string&)>& write) const {
  if (is_stream(path_)) {
    write(path_);
    return;
  }
  const std::string part = formatted("{}.{}.part", path_, getpid());
  try {
    // A file that was private stays so, also while it is written.
    write_to(part, [](std::ostream& /*empty*/) {});
    if (fs::exists(path_))
      fs::permissions(part, fs::status(path_).permissions() | fs::perms::owner_write);
    write(part);
    if (std::rename(part.c_str(), path_.c_str()) != 0)
      fail_errno(formatted("cannot write {}", path_));
  } catch (const std::exception&) {
    unlink(part.c_str());
    throw;
  }
}

void OutputFile::write_text(std::string_view text) const {
  replace(
      [&](const std::string& path) { write_to(path, [&](std::ostream& out) { out << text; }); });
}

void OutputFile::write_table(const Database& database, const std::string& table,
                             bool guards_formulas) const {
  if (is_parquet() || ending() == ".json") {
    replace([&](const std::string& path) {
      database.execute(formatted("COPY {} TO {} (USE_TMP_FILE false, FORMAT {}", table,
                                 sql_text(path), is_parquet() ? "parquet)" : "json, ARRAY true)"));
    });
    return;
  }
  const char delimiter = ending() == ".tsv" ? '\t' : ',';
  const std::vector<std::string> names = database.columns_of(table);
  const auto write_csv = [&](std::ostream& out) {
    const auto write_row = [&](std::span<const Cell> cells) {
      for (size_t i = 0; i < cells.size(); ++i) {
        out << csv_cell(cells[i].value_or(""), delimiter, guards_formulas)
            << (i + 1 < cells.size() ? delimiter : '\n');
      }
    };
    write_row(std::vector<Cell>(names.begin(), names.end()));
    database.for_each_row(as_text("FROM " + table), write_row);
  };
  replace([&](const std::string& path) { write_to(path, write_csv); });
}

}  // namespace ainode

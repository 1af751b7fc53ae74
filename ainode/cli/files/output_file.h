#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "ainode/cli/files/database.h"

namespace ainode {

// The destination of --output or --plot; "-" is standard output. A file is written under a
// temporary name and then renamed, so a failure leaves an earlier file as it was.
class OutputFile {
 public:
  // Throws an Error at once if the file cannot be made, or is `input_path`.
  OutputFile(std::string path, const std::string& input_path);

  // False for a pipe or a device, where there is nothing to lose.
  bool is_file() const;
  bool is_parquet() const { return ending() == ".parquet"; }

  // Writes the table as Parquet, JSON, TSV or else CSV, by the name's ending. With
  // `guards_formulas`, text that a spreadsheet would run gets an apostrophe in front.
  void write_table(const Database& database, const std::string& table, bool guards_formulas) const;
  void write_text(std::string_view text) const;

 private:
  std::string ending() const;
  // `write` gets the path to write to.
  void replace(const std::function<void(const std::string&)>& write) const;

  std::string path_;
};

}  // namespace ainode

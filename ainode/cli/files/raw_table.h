#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/cli/files/database.h"
#include "ainode/cli/files/options.h"
#include "ainode/common/os/file.h"

namespace ainode {

// A file's rows, every cell as text, before anything is known of its columns. A table with times
// across the top has a row for each of those cells, with the further columns `value` and its time.
class RawTable {
 public:
  // Throws an Error for a file that is not a table.
  RawTable(const Database& database, const FileOptions& options);

  // The columns' names: never empty, and distinct even if letter case is ignored.
  const std::vector<std::string>& names() const { return names_; }
  // What to put after FROM, and how to select a column there as text. Blank lines are rows too.
  // Every query of it reads the file again, so never run one for each column.
  const std::string& source() const { return source_; }
  static std::string column(size_t index) { return formatted("c{}::VARCHAR", index); }

  // A query of the rows that have something in that column.
  std::string select(size_t filled, std::string_view expressions) const {
    return formatted("SELECT {} FROM {} WHERE trim({}) <> ''", expressions, source_,
                     column(filled));
  }

  // Nothing for Parquet.
  std::optional<char> delimiter() const { return delimiter_; }
  // Nothing if the file must show it.
  std::optional<char> decimal_mark() const { return decimal_mark_; }
  // "line 12 has '1.2.3' in 'units'", for messages.
  std::string describe(size_t index, std::string_view cell) const;

 private:
  void open_parquet(const Database& database);
  void open_text(const FileOptions& options, std::optional<char> delimiter);
  void repeat_labels(std::span<const std::string> first_labels, const FileOptions& options);
  void unpivot(const FileOptions& options);

  File file_;
  std::vector<std::string> names_;
  std::string source_;
  std::optional<char> delimiter_;
  std::optional<char> decimal_mark_;
};

}  // namespace ainode

#pragma once

#include "ainode/cli/files/options.h"
#include "ainode/common/os/file.h"

namespace ainode {

// A sheet of an .xlsx workbook as a temporary CSV file, with a line for each row. Dates are in ISO
// 8601, and numbers have all their digits. Without --sheet it is the one sheet that has a table.
File convert_sheet(const File& workbook, const FileOptions& options);

}  // namespace ainode

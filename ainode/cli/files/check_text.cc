#include "ainode/cli/files/check_text.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"

namespace ainode {
namespace {

std::vector<CheckRun> runs_in_order(const ModelCheck& check) {
  std::vector<CheckRun> runs = {check.plain};
  runs.insert(runs.end(), check.lowered.begin(), check.lowered.end());
  if (check.baseline.model != check.plain.model) runs.push_back(check.baseline);
  return runs;
}

std::optional<double> change_from_float32(const ModelCheck& check, const CheckRun& run) {
  const bool is_lowered = run.precision && run.precision != Precision::kFloat32;
  return is_lowered ? check.error_change(run, check.plain) : std::nullopt;
}

std::string with_decimals(std::optional<double> number, int decimals) {
  return number ? formatted("{:.{}f}", *number, decimals) : "";
}

// Adding 0 turns a rounded -0 into 0.
std::string as_signed_percent(double fraction) {
  return formatted("{:+.2f}%", std::round(fraction * 1e4) / 100 + 0.0);
}

std::string describe_data(const ModelCheck& check) {
  if (check.is_example) return "the example's sales";
  return check.path == "-" ? "standard input" : printable(check.path);
}

void drop_empty_columns(std::vector<std::vector<std::string>>& rows) {
  for (auto column = std::ssize(rows.front()) - 1; column >= 0; --column) {
    const auto is_empty = [&](const std::vector<std::string>& row) { return row[column].empty(); };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    for (std::vector<std::string>& row : rows) row.erase(row.begin() + column);
  }
}

template <typename Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace

std::string check_as_text(const ModelCheck& check, const Verdict& verdict) {
  std::vector<std::vector<std::string>> rows = {
      {"model", "mase", "wql", "mae", "coverage", "error change", "seconds"}};
  for (const CheckRun& run : runs_in_order(check)) {
    const std::optional<double> change = change_from_float32(check, run);
    rows.push_back(
        {run.precision ? formatted("{} ({})", run.model, name_of(*run.precision)) : run.model,
         with_decimals(run.mase, 3), with_decimals(run.wql, 4),
         run.mae && check.score_name() == "mae" ? formatted("{:.4g}", *run.mae) : "",
         with_decimals(run.coverage, 3), change ? as_signed_percent(*change) : "",
         with_decimals(run.seconds, 3)});
  }
  drop_empty_columns(rows);
  std::string text =
      formatted("Backtest of {}@{} on {}: {} series, {}, {} ahead.\n\n", check.plain.model,
                check.revision.substr(0, 7), describe_data(check), check.series,
                counted(check.points, "point"), counted(check.horizon, "step"));
  text += format_table(rows, /*first_number_column=*/1) + "\n";
  for (const std::string& line : verdict.lines) text += printable(line) + "\n";
  return text;
}

std::string check_as_json(const ModelCheck& check, const Verdict& verdict) {
  using Json = nlohmann::ordered_json;
  Json json = {
      {"id", check.plain.model},  {"revision", check.revision},  {"checked", check.is_checked},
      {"file", check.path},       {"series", check.series},      {"points", check.points},
      {"horizon", check.horizon}, {"score", check.score_name()}, {"passed", verdict.has_passed},
      {"verdict", verdict.lines}, {"runs", Json::array()},       {"skipped", Json::array()}};
  json["failed_series"] = check.failed_series;
  for (const CheckRun& run : runs_in_order(check)) {
    json["runs"].push_back({{"model", run.model},
                            {"precision", run.precision ? Json(name_of(*run.precision)) : Json()},
                            {"mase", or_null(run.mase)},
                            {"wql", or_null(run.wql)},
                            {"mae", or_null(run.mae)},
                            {"coverage", or_null(run.coverage)},
                            {"error_change", or_null(change_from_float32(check, run))},
                            {"seconds", or_null(run.seconds)}});
  }
  for (const SkippedPrecision& each : check.skipped)
    json["skipped"].push_back({{"precision", name_of(each.precision)}, {"reason", each.reason}});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ainode

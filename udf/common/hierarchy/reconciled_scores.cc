#include "udf/common/hierarchy/reconciled_scores.h"

#include <deque>

#include "ainode/common/base/packed.h"
#include "ainode/common/interface/table.h"
#include "ainode/forecasting/scoring/scores.h"
#include "udf/common/hierarchy/part.h"

namespace ainode::udf {

api::SeriesResult score_reconciled(std::span<const api::SeriesResult> windows) {
  std::deque<std::vector<double>> arrays;
  const auto read = [&](const std::string& packed) -> std::span<const double> {
    return arrays.emplace_back(unpack<double>(packed, "a window"));
  };
  std::vector<ScoredWindow> scored;
  const api::SeriesResult* last_refused = &windows.back();
  // The last that is not ok matters most.
  const api::SeriesResult* telling = nullptr;
  bool has_one_model = true;
  for (const api::SeriesResult& window : windows) {
    if (window.mean.empty()) {
      last_refused = &window;
      continue;
    }
    scored.push_back({read(window.actual),
                      read(window.forecast),
                      read(window.mean),
                      read(window.lower),
                      read(window.upper),
                      read(window.quantiles),
                      read(window.basis.naive).subspan(window.gap),
                      {window.basis.mase_scale, window.basis.rmsse_scale}});
    has_one_model = has_one_model && (telling == nullptr || telling->model == window.model);
    if (telling == nullptr || telling->status == "ok" || window.status != "ok") telling = &window;
  }
  api::SeriesResult result;
  const Scores scores = score_windows(scored);
  if (telling == nullptr || scores.points == 0) {
    result.status = telling == nullptr ? last_refused->status : "no_data";
    result.message =
        telling == nullptr ? last_refused->message : "no window has an actual value to score";
    return result;
  }
#define AINODE_SET(name, ...) result.scores.name = scores.name;
  AINODE_SCORE_COLUMNS(AINODE_SET)
#undef AINODE_SET
  result.__isset.scores = true;
  result.status = telling->status;
  if (has_one_model) result.model = telling->model;
  for (const std::string& note :
       describe_unscored(scored, windows.size(),
                         formatted("{}: {}", last_refused->status, last_refused->message)))
    add_note(result, note);
  add_note(result, telling->message);
  return result;
}

}  // namespace ainode::udf

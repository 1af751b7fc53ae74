// A pool's precision is a setting of its node, so each precision gets a private node of its own.
// They run one after another, and so the model is in memory only once.

#include <algorithm>
#include <iostream>

#include "ainode/cli/files/check_text.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/pooled_scores.h"
#include "ainode/cli/files/private_node.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/os/cpu_isa.h"
#include "ainode/common/os/paths.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

// A GPU's memory may all be promised to the user's own node.
constexpr const char* kOnlyTheCpu = "[[device]]\nname = 'cpu'\n";

FileOptions with_check_defaults(FileOptions options) {
  const bool is_example = options.path.empty();
  options.arguments.try_emplace("horizon", "7");
  options.arguments.try_emplace("windows", is_example ? "12" : "4");
  if (!is_example) return options;
  options.path = installed_file("examples/sales.csv");
  options.arguments.try_emplace("time_col", "day");
  options.lists.try_emplace("id_cols", std::vector<std::string>{"store"});
  if (!options.lists.contains("value_cols")) options.arguments.try_emplace("value_col", "units");
  return options;
}

// Of the backtest, which must be the node's last job.
std::optional<double> seconds_spent(const Database& database) {
  return parse_number(
      database.table("SELECT arg_max(run_seconds, opened_at) FROM ainode.jobs()")[0][0]);
}

// How many series have fewer scored points in `run` than in `reference`.
int64_t count_lost_series(const Database& database, size_t run, size_t reference) {
  const auto rows = database.table(formatted(
      "SELECT count(*) FROM scores a JOIN scores b USING (place) WHERE a.run = {} AND b.run = {} "
      "AND coalesce(b.points, 0) < a.points",
      reference, run));
  return parse_integer(rows[0][0]).value_or(0);
}

// Adds the model's scores in `precision` to the table `scores`, or says in `check` why it has none.
void try_precision(const Database& database, const InputTable& input, ModelRun model, size_t run,
                   Precision precision, ModelCheck& check) {
  if (std::ranges::count(precisions_of(cpu_isa()), precision) == 0) {
    check.skipped.push_back(
        {precision,
         formatted("it needs {}, which this processor lacks{}", instructions_for(precision),
                   is_cpu_isa_limited() ? " or AINODE_MAX_CPU_ISA rules out" : "")});
    return;
  }
  try {
    const PrivateNode node(formatted("{}[[pool]]\nmodel = '{}'\nprecision = '{}'\n", kOnlyTheCpu,
                                     check.plain.model, name_of(precision)));
    model.is_silent = true;
    score_run(database, input, model, run);
    if (const int64_t lost = count_lost_series(database, run, 0); lost > 0)
      fail(ErrorCode::kBadSeries, "{} series failed that float32 can forecast", lost);
    check.lowered.push_back(
        {.model = check.plain.model, .precision = precision, .seconds = seconds_spent(database)});
  } catch (const Error& error) {
    // Left in, they would take their failed series out of every other run's scores too.
    database.execute(formatted("DELETE FROM scores WHERE run = {}", run));
    check.skipped.push_back({precision, error.what()});
  }
}

// `result` has a row for each run, in the order in which they ran.
void read_pooled_scores(const Database& database, bool has_own_baseline, ModelCheck& check) {
  const auto rows = database.table("SELECT mase, wql, mae, coverage, series, points FROM result");
  const auto read_row = [&](size_t row, CheckRun& run) {
    run.mase = parse_number(rows[row][0]);
    run.wql = parse_number(rows[row][1]);
    run.mae = parse_number(rows[row][2]);
    run.coverage = parse_number(rows[row][3]);
  };
  const size_t baseline_row = has_own_baseline ? 1 : 0;
  read_row(0, check.plain);
  read_row(baseline_row, check.baseline);
  for (size_t i = 0; i < check.lowered.size(); ++i)
    read_row(baseline_row + 1 + i, check.lowered[i]);
  check.series = parse_integer(rows[0][4]).value_or(0);
  check.points = parse_integer(rows[0][5]).value_or(0);
}

ModelCheck run_check(const FileOptions& given) {
  const FileOptions options = with_check_defaults(given);
  ModelCheck check{.path = options.path,
                   .is_example = given.path.empty(),
                   .horizon = parse_integer(options.arguments.at("horizon")).value_or(0),
                   .plain = {.model = std::string(model_id(options.arguments.at("model")))},
                   .baseline = {.model = "seasonal-naive"}};
  std::optional<PrivateNode> node(std::in_place, kOnlyTheCpu);
  const Database database;
  const InputTable input = begin_session(database, options);
  const std::vector<ModelRun> runs =
      plan_runs(database, input, options, "evaluate", /*wants_baseline=*/true);
  score_run(database, input, runs.front(), 0);

  // Only now, since a model's first download may have settled its revision.
  const auto listed =
      database.table("SELECT revision, checked, family, built_in FROM ainode.models() WHERE id = " +
                     sql_text(check.plain.model));
  if (listed.empty()) fail(ErrorCode::kUnknownModel, "{} was removed meanwhile", check.plain.model);
  check.revision = listed[0][0];
  check.is_checked = listed[0][1] == "true";
  check.is_built_in = listed[0][3] == "true";
  const ModelFamily* family = find_family(listed[0][2]);
  if (family != nullptr) {
    check.plain.precision = Precision::kFloat32;
    check.plain.seconds = seconds_spent(database);
  }
  if (runs.size() > 1) {
    score_run(database, input, runs.back(), 1);
    check.failed_series = count_lost_series(database, 0, 1);
  }
  node.reset();

  size_t run = runs.size();
  for (const Precision precision :
       family != nullptr ? family->precisions : std::vector<Precision>()) {
    if (precision != Precision::kFloat32)
      try_precision(database, input, runs.front(), run++, precision, check);
  }
  pool_scores(database, /*has_levels=*/false);
  read_pooled_scores(database, runs.size() > 1, check);
  return check;
}

}  // namespace

void check_model(const FileOptions& options) {
  if (environment("AINODE_ADDRESS")) {
    fail_invalid(
        "AINODE_ADDRESS is set, but a check starts workers of its own, on the machine that has the "
        "model; run it there, as the node's user and with AINODE_ADDRESS unset, or score the model "
        "on that node with `ainode evaluate FILE --model {}`",
        shorten(options.arguments.at("model"), 200));
  }
  const ModelCheck check = run_check(options);
  const Verdict verdict = judge_check(check);
  std::cout << (options.wants_json ? check_as_json : check_as_text)(check, verdict) << std::flush;
  if (!verdict.has_passed) fail(ErrorCode::kBadSeries, "{} did not pass", check.plain.model);
}

}  // namespace ainode

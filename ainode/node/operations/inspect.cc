#include "ainode/node/operations/input_notes.h"
#include "ainode/node/operations/operation.h"

namespace ainode {
namespace {

void inspect(const JobSettings& settings, const Group& group, Member& member) {
  SeriesResult& result = member.result;
  const RegularSeries* series = nullptr;
  try {
    series = &member.history->whole();
    if (!series->is_irregular) result.freq = series->format_step();
    series->require_sound();
    result.add_note(settings.note);
    note_rows(*series, settings.rules, result);
  } catch (const SeriesError& error) {
    group.refuse(member, error, result);
  }
  const bool has_grid = series != nullptr && !series->is_irregular;
  result.summary =
      has_grid ? summarize(*series) : summarize(member.history->rows(), settings.rules.as_of);
}

}  // namespace

// How each series is read. It asks for no forecast.
Operation make_inspect(const JobSettings& settings, const std::vector<ChosenModel>& /*models*/) {
  return [&settings](Group& group) -> Task {
    for (Member& member : group.members) {
      if (member.history) inspect(settings, group, member);
    }
    co_return;
  };
}

}  // namespace ainode

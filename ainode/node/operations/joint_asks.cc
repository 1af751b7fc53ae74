#include "ainode/node/operations/joint_asks.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "ainode/node/operations/model_input.h"

namespace ainode {
namespace {

// One pass over this many fits a pool of the default size.
constexpr int64_t kMostJointTokens = 16'384;

auto steps_ahead(const WindowAttempt& each) {
  const WindowResult& result = each.window->result;
  return std::tie(result.freq, result.times, each.attempt->model_steps);
}

int64_t series_of(const WindowAttempt& each) { return each.window->member->result.index; }

bool is_wanted(const WindowAttempt& each) { return !each.window->only_informs; }

// Returns whether the shape still fits one pass with `next` in it.
bool try_to_add(const ModelSpec& spec, const RequestShape& next, bool is_new_series,
                RequestShape& joint) {
  RequestShape grown = joint;
  grown.targets += 1;
  grown.rows += is_new_series ? next.rows : 1;
  grown.context_length = std::max(grown.context_length, next.context_length);
  const Work work = spec.work(grown);
  if (work.largest_pass().tokens > kMostJointTokens ||
      work.input_bytes + work.output_bytes > kMostJointBytes)
    return false;
  joint = grown;
  return true;
}

void add_sets(const ModelSpec& spec, std::span<const WindowAttempt> aligned,
              std::vector<std::vector<WindowAttempt>>& sets) {
  const size_t first_set = sets.size();
  RequestShape joint;
  for (const WindowAttempt& each : aligned) {
    const RequestShape& shape = each.attempt->request.shape;
    if (sets.size() == first_set ||
        !try_to_add(spec, shape, series_of(each) != series_of(sets.back().back()), joint)) {
      sets.emplace_back();
      joint = shape;
    }
    sets.back().push_back(each);
  }
}

// Empty if they are most of their group.
std::string note_absent(const Group& group, std::span<const WindowAttempt> aligned) {
  std::set<int64_t> present;
  for (const WindowAttempt& each : aligned) present.insert(series_of(each));
  if (2 * present.size() > group.series_count()) return "";
  return formatted(
      "forecast without {} of its group's {} series, which end at another time (as_of gives all "
      "one end), have another step, or are constant, faulty or left to another model",
      group.series_count() - present.size(), group.series_count());
}

}  // namespace

std::vector<std::vector<WindowAttempt>> find_joint_sets(const ModelAdapter& adapter,
                                                        const Group& group,
                                                        std::vector<WindowAttempt> attempts,
                                                        bool are_a_part) {
  std::vector<std::vector<WindowAttempt>> sets;
  if (!adapter.reads_several_rows() || group.members.size() == 1 ||
      std::ranges::none_of(attempts, &Attempt::may_join, &WindowAttempt::attempt)) {
    for (const WindowAttempt& each : attempts) {
      if (is_wanted(each)) sets.push_back({each});
    }
    return sets;
  }
  std::ranges::stable_sort(attempts, {}, steps_ahead);
  for (auto begin = attempts.begin(); begin != attempts.end();) {
    const std::span<const WindowAttempt> aligned(
        begin, std::ranges::upper_bound(attempts, steps_ahead(*begin), {}, steps_ahead));
    begin += std::ssize(aligned);
    const size_t sets_before = sets.size();
    add_sets(*adapter.model().spec, aligned, sets);
    const std::string note = are_a_part || sets.size() > sets_before + 1
                                 ? "the series or targets are too many for one pass at this "
                                   "context and horizon, so they are forecast in parts"
                                 : note_absent(group, aligned);
    if (note.empty()) continue;
    for (const WindowAttempt& each : aligned) each.attempt->notes.push_back(note);
  }
  std::erase_if(sets, [](const auto& set) { return std::ranges::none_of(set, is_wanted); });
  return sets;
}

Request take_joint_request(std::span<const WindowAttempt> set) {
  if (set.size() == 1) return std::move(set.front().attempt->request);
  std::vector<JointPart> parts;
  for (const WindowAttempt& each : set) parts.push_back({&each.attempt->request, series_of(each)});
  Request joint = join_requests(parts);
  for (const WindowAttempt& each : set) each.attempt->request = {};
  return joint;
}

}  // namespace ainode

#include "ainode/cli/files/call.h"

#include <algorithm>

namespace ainode {

Call::Call(const InputTable& input, const FileOptions& options) {
  for (const auto& [argument, text] : options.arguments) set(argument, text);
  for (const auto& [argument, texts] : options.lists) set_list(argument, texts);
  // The file's own spelling of each column's name takes the place of the user's.
  if (!input.timezone.empty()) set("timezone", input.timezone);
  set("time_col", input.time_col);
  input.has_targets ? set_list("value_cols", input.value_cols)
                    : set("value_col", input.value_cols[0]);
  set_list("id_cols", input.id_cols);
  set_list("grouping_sets", input.grouping_sets);
  for (const auto& [argument, names] : input.further_cols) set_list(argument, names);
}

void Call::set_list(const std::string& argument, const std::vector<std::string>& texts) {
  if (!texts.empty()) arguments_[argument] = sql_list(texts);
}

void Call::unset(std::initializer_list<const char*> arguments) {
  for (const char* argument : arguments) arguments_.erase(argument);
}

void Call::read_plus_as_average(const FileOptions& options) {
  std::optional<std::string> model = options.argument("model");
  if (!model) return;
  std::ranges::replace(*model, '+', ',');
  set("model", *model);
}

void Call::keep_only_season() {
  const auto found = arguments_.find("options");
  if (found == arguments_.end()) return;
  found->second =
      formatted("json_object('season', TRY_CAST({} AS JSON) -> 'season')::VARCHAR", found->second);
}

std::string Call::model_in_sql() const {
  const auto model = arguments_.find("model");
  // Its results name the models that it chose.
  if (model != arguments_.end() && model->second == "'auto'")
    return "coalesce('auto', any_value(model))";
  return "regexp_replace(arg_min(model, (status = 'fallback', -length(model))), '@[^,]*', '', 'g')";
}

std::string Call::sql(std::string_view function, std::string_view source) const {
  std::string text = formatted("ainode.{}({}", function, sql_text(source));
  for (const auto& [argument, value] : arguments_)
    text += formatted(", {} => {}", sql_name(argument), value);
  return text + ")";
}

}  // namespace ainode

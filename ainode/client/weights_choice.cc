#include "ainode/client/weights_choice.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/common/base/model_name.h"

namespace ainode::cluster {
namespace {

struct Offer {
  const NodeRecord* node;
  const ModelRecord* model;
};

std::vector<Offer> online_offers(std::span<const NodeRecord> nodes) {
  std::vector<Offer> offers;
  for (const NodeRecord& node : nodes) {
    if (!node.is_online()) continue;
    for (const ModelRecord& model : node.models) offers.push_back({&node, &model});
  }
  return offers;
}

// The first of those that are like the most others.
template <typename Item>
const Item& commonest(const std::vector<Item>& items, const auto& are_alike) {
  return *std::ranges::max_element(items, {}, [&](const Item& one) {
    return std::ranges::count_if(items, [&](const Item& other) { return are_alike(one, other); });
  });
}

std::string commonest_default(std::span<const NodeRecord> nodes) {
  std::vector<std::string> defaults;
  for (const NodeRecord& node : nodes) {
    if (node.is_online()) defaults.push_back(node.default_model);
  }
  return commonest(defaults, std::equal_to());
}

// The files first, and then the precision among those that have them.
ModelRecord commonest_weights(std::vector<Offer> offers) {
  const auto have_same_files = [](const Offer& one, const Offer& other) {
    return one.model->revision == other.model->revision && one.model->digest == other.model->digest;
  };
  const Offer files = commonest(offers, have_same_files);
  std::erase_if(offers, [&](const Offer& offer) { return !have_same_files(offer, files); });
  // With no pool, float32 may stand for no setting at all, and must not outvote one.
  const auto is_lowered = [](const Offer& offer) { return offer.model->precision != "float32"; };
  if (std::ranges::any_of(offers, is_lowered)) {
    std::erase_if(offers, [&](const Offer& offer) {
      return !is_lowered(offer) && offer.model->state != "loaded";
    });
  }
  return *commonest(offers, [](const Offer& one, const Offer& other) {
            return one.model->precision == other.model->precision;
          }).model;
}

[[noreturn]] void fail_unknown(const std::string& name, const std::vector<Offer>& offers) {
  const bool has_revision = name.find('@') != std::string::npos;
  std::vector<std::string> known;
  known.reserve(offers.size());
  for (const Offer& offer : offers) {
    if (has_revision && offer.model->id == model_id(name)) {
      fail(ErrorCode::kUnknownModel, "no online node has the revision '{}'; {} has {}",
           shorten(name, 200), offer.node->address, offer.model->label());
    }
    known.push_back(offer.model->id);
  }
  fail(ErrorCode::kUnknownModel,
       "no online node has the model '{}', and the nearest is '{}'; run `ainode model add` on each "
       "node that should have it",
       shorten(name, 200), nearest_name(shorten(name, 200), {known.begin(), known.end()}));
}

}  // namespace

WeightsChoice::WeightsChoice(std::string_view models) {
  for (const std::string_view name : split(models, ','))
    models_.push_back({std::string(trim(name))});
  if (models_.size() > 1 && std::ranges::count(models_, "", &OneModel::name) > 0)
    fail_invalid("model has an empty id; write several as in 'chronos-2,ets'");
}

std::string WeightsChoice::model() const {
  return join(models_ | std::views::transform(&OneModel::name), ",");
}

// Each model chooses among the nodes that the ones before it have left. The slowest sets the pace.
Router::Speeds WeightsChoice::nodes_among(std::span<const NodeRecord> nodes) {
  Router::Speeds speeds = models_.front().nodes_among(nodes);
  for (OneModel& model : std::span(models_).subspan(1)) {
    std::vector<NodeRecord> left(nodes.begin(), nodes.end());
    std::erase_if(left, [&](const NodeRecord& node) { return !speeds.contains(node.address); });
    Router::Speeds own = model.nodes_among(left);
    for (auto& [address, speed] : own) {
      // A speed of 0 is not known.
      if (const double other = speeds.at(address); other > 0 && (speed == 0 || other < speed))
        speed = other;
    }
    speeds = std::move(own);
  }
  return speeds;
}

Router::Speeds WeightsChoice::OneModel::nodes_among(std::span<const NodeRecord> nodes) {
  const std::vector<Offer> offers = online_offers(nodes);
  if (offers.empty()) return {};
  if (name.empty()) name = commonest_default(nodes);

  if (!chosen) {
    std::vector<Offer> named = offers;
    std::erase_if(named,
                  [&](const Offer& offer) { return !names_model(name, offer.model->label()); });
    if (named.empty() && !was_known) fail_unknown(name, offers);
    if (named.empty()) return {};
    was_known = true;
    const auto lacks_files = [](const Offer& offer) { return offer.model->state == "absent"; };
    const std::string first = std::ranges::max(named, {}, lacks_files).node->address;
    std::erase_if(named, [](const Offer& offer) { return !offer.model->can_run(); });
    if (named.empty()) return {{first, 0}};
    chosen = commonest_weights(named);
    name = chosen->label();
  }

  Router::Speeds speeds;
  for (const auto& [node, model] : offers) {
    if (model->can_run() && model->agrees_with(*chosen))
      speeds[node->address] = model->tokens_per_second;
  }
  return speeds;
}

}  // namespace ainode::cluster

// How the dispatcher spreads a model's backlog over the parts of a divided CPU. A pool that it
// starts for that is a helper, and the pool that the helper copies is its lead.

#include <algorithm>

#include "ainode/node/pool/dispatcher.h"

namespace ainode {
namespace {

// Several batches, so that neither a lone query nor a brief burst of them starts a worker.
constexpr double kBacklogSeconds = 0.25;
// Whatever stopped a helper, such as a lack of memory, would likely stop the next one too.
constexpr double kSecondsAfterFailure = 60;

bool can_lead(const Pool* pool) {
  return !pool->options().is_helper && !pool->is_leaving() && !pool->failure() &&
         is_part(pool->options().device);
}

}  // namespace

void Dispatcher::dismiss_helpers() {
  for (Pool* helper : all_pools()) {
    if (!helper->options().is_helper || helper->is_leaving()) continue;
    std::vector<Pool*> leads = pools_of(helper->queue());
    std::erase_if(leads, std::not_fn(can_lead));
    const auto is_on_its_part = [&](const Pool* lead) {
      return lead->options().device == helper->options().device;
    };
    const auto is_as_large = [&](const Pool* lead) {
      return lead->options().memory_bytes >= helper->options().memory_bytes;
    };
    if (helper->failure()) backlogs_[&helper->queue()].last_failure = environment_.now();
    if (helper->failure() || std::ranges::none_of(leads, is_as_large) ||
        std::ranges::any_of(leads, is_on_its_part))
      helper->leave();
  }
}

void Dispatcher::spread_backlogs() {
  // A helper would take the room that is being made for another pool.
  const bool is_room_awaited =
      !unplaced_.empty() || std::ranges::any_of(all_pools(), &Pool::is_moving) ||
      std::ranges::any_of(loads_, [](const Load& load) { return load.pools.empty(); });
  for (auto& [models, queue] : queues_) {
    const Pool* lead = nullptr;
    for (const Pool* pool : pools_of(queue)) {
      if (can_lead(pool) && pool->is_warm() &&
          (lead == nullptr || pool->options().memory_bytes > lead->options().memory_bytes))
        lead = pool;
    }
    Backlog& backlog = backlogs_[&queue];
    if (lead == nullptr || queue.waiting.head() == nullptr) {
      backlog.timer.reset();
      backlog.has_lasted = false;
    } else if (!backlog.timer) {
      backlog.timer = environment_.after(kBacklogSeconds, [this, &backlog] {
        backlog.has_lasted = true;
        dispatch_soon();
      });
    }
    if (!backlog.has_lasted || is_room_awaited) continue;
    if (backlog.last_failure &&
        environment_.seconds_since(*backlog.last_failure) < kSecondsAfterFailure)
      continue;
    for (const SharedDevice& device : devices_) {
      if (device.welcomes_helper_for(queue)) place_helper(*lead, device);
    }
  }
}

void Dispatcher::place_helper(const Pool& lead, const SharedDevice& part) {
  const std::optional<LocalModel>& model = lead.queue().model;
  if (!model) return;
  DeviceOffer offer = part.memory_offer(model->spec->weight_bytes());
  // With the lead's budget it can run all that the lead can, and it never has more.
  offer.least_bytes = std::min(offer.wanted_bytes, lead.options().memory_bytes);
  offer.wanted_bytes = lead.options().memory_bytes;
  std::erase_if(offer.evictable, [](const EvictablePool& other) { return !other.is_unused(); });
  const std::optional<Placement> placement = place_pool({&offer, 1});
  if (!placement) return;
  make_room(*placement);
  if (!placement->budget_bytes) return;

  const PoolOptions& of_lead = lead.options();
  Pool& helper = add_pool({.model = of_lead.model,
                           .device = part.options().name,
                           .memory_bytes = *placement->budget_bytes,
                           .max_running = of_lead.max_running,
                           .max_step_tokens = of_lead.max_step_tokens,
                           .precision = of_lead.precision,
                           .on_demand = true,
                           .is_configured = false,
                           .is_classical = of_lead.is_classical,
                           .is_helper = true});
  helper.reuse_warm_up_of(lead);
  dispatch_soon();
}

}  // namespace ainode

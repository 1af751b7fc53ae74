#include "ainode/worker/backends/all_reduce.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

namespace ainode {
namespace {

// Through the host's memory, and in the order of the ranks, so that all get the same bits.
void all_reduce(const at::Tensor& contiguous, RankLink& link) {
  for (const at::Tensor& piece : contiguous.view(-1).split(RankLink::kSlotFloats)) {
    const auto in_slot = [&](float* slot) {
      return at::from_blob(slot, piece.sizes(), at::kFloat);
    };
    in_slot(link.outgoing()).copy_(piece);
    link.meet();
    if (link.rank() > 0) piece.copy_(in_slot(link.incoming(0)));
    for (int64_t rank = 1; rank < link.ranks(); ++rank) {
      piece.add_(in_slot(link.incoming(rank)).to(piece.device()));
    }
  }
}

class SummedLinear final : public Linear {
 public:
  SummedLinear(std::unique_ptr<Linear> own, RankLink& link, int64_t first_input,
               std::optional<int64_t> end_input)
      : own_(std::move(own)), link_(link), first_input_(first_input), end_input_(end_input) {}

  at::Tensor apply(const at::Tensor& x, Activation activation) const override {
    AINODE_ASSERT(activation == Activation::kNone);
    at::Tensor y = own_->apply(x.slice(1, first_input_, end_input_).contiguous(), activation);
    all_reduce(y, link_);
    return y;
  }

  void add_to(const at::Tensor& x, const at::Tensor& sum) const override {
    sum.add_(apply(x, Activation::kNone));
  }

 private:
  std::unique_ptr<Linear> own_;
  RankLink& link_;
  int64_t first_input_;
  std::optional<int64_t> end_input_;
};

}  // namespace

std::unique_ptr<Linear> summed_over_ranks(std::unique_ptr<Linear> own, RankLink& link,
                                          int64_t first_input, std::optional<int64_t> end_input) {
  return std::make_unique<SummedLinear>(std::move(own), link, first_input, end_input);
}

}  // namespace ainode

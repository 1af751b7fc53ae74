#include "ainode/common/channel/codec.h"

#include <cstring>
#include <type_traits>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// The fields of each type that is not plain bytes, listed once for both directions.
void fields(message::Load& m, auto& visit) {
  visit(m.folder, m.log_tag, m.cores, m.is_gpu, m.budget_bytes, m.saved_profile, m.precision,
        m.ranks, m.rank, m.is_portable);
}
void fields(message::Ready& m, auto& visit) { visit(m.profile, m.peak_bytes, m.note); }
void fields(message::Refused& m, auto& visit) { visit(m.code, m.reason); }
void fields(message::NewRequest& m, auto& visit) {
  visit(m.id, m.request.shape, m.request.context, m.request.future, m.request.seed, m.request.revin,
        m.request.method, m.request.padding, m.wants_partials);
}
void fields(message::Batch& m, auto& visit) {
  visit(m.kept, m.continuing, m.starting, m.slice_seconds);
}
void fields(message::Predicted& m, auto& visit) { visit(m.id, m.prediction); }
void fields(message::BatchDone& m, auto& visit) {
  visit(m.outcome, m.finished, m.partial, m.batch_bytes, m.peak_bytes, m.held_bytes);
}

// Copies a message to a slot when Byte is char, and from one when it is const char.
template <typename Byte>
class Copier {
 public:
  explicit Copier(std::span<Byte> slot) : rest_(slot) {}

  size_t remaining() const { return rest_.size(); }
  void operator()(auto&... values) { (copy(values), ...); }

 private:
  static constexpr bool kReading = std::is_const_v<Byte>;

  void require(size_t bytes) const {
    if (bytes > rest_.size()) fail(ErrorCode::kInternal, "a message overruns its slot");
  }

  void copy_bytes(void* value, size_t bytes) {
    require(bytes);
    if (bytes == 0) return;
    if constexpr (kReading) {
      std::memcpy(value, rest_.data(), bytes);
    } else {
      std::memcpy(rest_.data(), value, bytes);
    }
    rest_ = rest_.subspan(bytes);
  }

  template <typename List>
  void copy_list(List& list) {
    using Item = List::value_type;
    size_t count = list.size();
    copy(count);
    require(count);
    if constexpr (kReading) list.resize(count);
    if constexpr (std::is_trivially_copyable_v<Item>) {
      copy_bytes(list.data(), count * sizeof(Item));
    } else {
      for (Item& item : list) copy(item);
    }
  }

  template <typename Value>
  void copy(Value& value) {
    if constexpr (std::is_empty_v<Value>) {
      return;
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      copy_bytes(&value, sizeof(value));
    } else if constexpr (requires { value.resize(0); }) {
      copy_list(value);
    } else {
      fields(value, *this);
    }
  }

  std::span<Byte> rest_;
};

template <size_t kKind = 0>
message::Message empty_message(size_t kind) {
  if constexpr (kKind == std::variant_size_v<message::Message>) {
    fail(ErrorCode::kInternal, "a message is of the unknown kind {}", kind);
  } else {
    return kind == kKind ? message::Message(std::in_place_index<kKind>)
                         : empty_message<kKind + 1>(kind);
  }
}

}  // namespace

size_t encode(const message::Message& message, std::span<char> out) {
  Copier writer(out);
  // The writer shares `fields` with the reader, but changes nothing.
  std::visit(writer, const_cast<message::Message&>(message));
  return out.size() - writer.remaining();
}

message::Message decode(size_t kind, std::span<const char> in) {
  message::Message message = empty_message(kind);
  Copier reader(in);
  std::visit(reader, message);
  if (reader.remaining() != 0) fail(ErrorCode::kInternal, "a message has bytes left over");
  return message;
}

}  // namespace ainode

#include "ainode/node/iotdb/tsblock.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode::iotdb {
namespace {

enum class Encoding : uint8_t { kBits, kInt32, kInt64, kBinary, kRun, kDictionary };

struct Type {
  std::string_view name;
  // Of its plain form.
  Encoding encoding;
  bool is_floating = false;
};

// By their codes. A VECTOR is no column, and so has no plain form.
constexpr std::array kTypes = {
    Type{"BOOLEAN", Encoding::kBits},       Type{"INT32", Encoding::kInt32},
    Type{"INT64", Encoding::kInt64},        Type{"FLOAT", Encoding::kInt32, true},
    Type{"DOUBLE", Encoding::kInt64, true}, Type{"TEXT", Encoding::kBinary},
    Type{"VECTOR", Encoding::kRun},         Type{"UNKNOWN", Encoding::kBits},
    Type{"TIMESTAMP", Encoding::kInt64},    Type{"DATE", Encoding::kInt32},
    Type{"BLOB", Encoding::kBinary},        Type{"STRING", Encoding::kBinary},
    Type{"OBJECT", Encoding::kBinary},
};
constexpr uint8_t kDoubleCode = 4;
constexpr uint8_t kTimestampCode = 8;
constexpr int64_t kNullTime = INT64_MIN;

template <typename... Arguments>
[[noreturn]] void reject_block(std::format_string<const Arguments&...> pattern,
                               const Arguments&... arguments) {
  fail_invalid("the input is not a TsBlock of IoTDB 2.0.8 or later: {}",
               formatted(pattern, arguments...));
}

bool bit_at(std::string_view bitmap, int64_t row) {
  return !bitmap.empty() && (static_cast<uint8_t>(bitmap[row / 8]) & (0x80U >> (row % 8))) != 0;
}

class Reader {
 public:
  Reader(std::string_view bytes, int64_t most_bytes,
         const std::function<void(int64_t)>& on_allocate)
      : unread_(bytes), most_bytes_(most_bytes), on_allocate_(on_allocate) {}

  TsBlock read() {
    const std::string_view types = take(count());
    const int64_t rows = count();
    const std::string_view encodings = take(std::ssize(types) + 1);
    TsBlock block;
    block.times = column(kTypes[kTimestampCode], encodings[0], rows, kNullTime,
                         [this](int64_t /*row*/) { return static_cast<int64_t>(integer(8)); });
    if (std::ranges::count(block.times, kNullTime) > 0) reject_block("a time is NULL");
    block.columns = allocate(std::ssize(types), Covariate());
    for (size_t i = 0; i < types.size(); ++i) {
      const auto code = static_cast<uint8_t>(types[i]);
      if (code >= kTypes.size()) reject_block("there is no type {}", static_cast<int>(code));
      const Type& type = kTypes.at(code);
      Covariate& out = block.columns[i];
      if (type.encoding == Encoding::kBinary) {
        out.codes = column<int32_t>(type, encodings[i + 1], rows, -1,
                                    [&](int64_t /*row*/) { return add_text(out.categories); });
      } else {
        out.numbers = column<double>(type, encodings[i + 1], rows, NAN,
                                     [&](int64_t row) { return number(type, row); });
      }
    }
    if (!unread_.empty())
      reject_block("it goes on for {} after its last column", counted(std::ssize(unread_), "byte"));
    return block;
  }

 private:
  // A run or a dictionary, around a column of fewer rows.
  struct Wrapper {
    Encoding encoding;
    int64_t rows;
  };

  template <typename Cell>
  std::vector<Cell> column(const Type& type, char encoding_code, int64_t rows, Cell null,
                           const auto& read_cell) {
    constexpr size_t kDeepest = 4;
    std::vector<Wrapper> wrappers;
    auto encoding = static_cast<Encoding>(encoding_code);
    while (encoding == Encoding::kRun || encoding == Encoding::kDictionary) {
      if (wrappers.size() == kDeepest) reject_block("its encodings nest too deep");
      wrappers.push_back({encoding, rows});
      encoding = static_cast<Encoding>(integer(1));
      rows = wrappers.back().encoding == Encoding::kRun ? 1 : count();
    }
    if (encoding != type.encoding)
      reject_block("a {} has the encoding {}", type.name, static_cast<int>(encoding));

    const std::string_view nulls = integer(1) == 0 ? "" : take(divide_up(rows, 8));
    if (encoding == Encoding::kBits) bits_ = take(divide_up(rows, 8));
    std::vector<Cell> cells = allocate(rows, null);
    for (int64_t row = 0; row < rows; ++row) {
      if (!bit_at(nulls, row)) cells[row] = read_cell(row);
    }
    for (const auto& wrapper : std::views::reverse(wrappers)) cells = unwrap(wrapper, cells);
    return cells;
  }

  template <typename Cell>
  std::vector<Cell> unwrap(const Wrapper& wrapper, const std::vector<Cell>& inner) {
    if (wrapper.encoding == Encoding::kRun) return allocate(wrapper.rows, inner.front());
    if (count() != wrapper.rows) reject_block("a dictionary has the wrong number of rows");
    std::vector<Cell> cells = allocate(wrapper.rows, Cell());
    for (Cell& cell : cells) {
      const int64_t index = count();
      if (index >= std::ssize(inner)) reject_block("a dictionary has no entry {}", index);
      cell = inner[index];
    }
    return cells;
  }

  double number(const Type& type, int64_t row) {
    if (type.encoding == Encoding::kBits) return bit_at(bits_, row) ? 1 : 0;
    if (type.encoding == Encoding::kInt32) {
      const auto bits = static_cast<uint32_t>(integer(4));
      if (type.is_floating) return std::bit_cast<float>(bits);
      return static_cast<int32_t>(bits);
    }
    const uint64_t bits = integer(8);
    return type.is_floating ? std::bit_cast<double>(bits)
                            : static_cast<double>(static_cast<int64_t>(bits));
  }

  int32_t add_text(std::vector<std::string>& texts) {
    const std::string_view text = take(count());
    // A vector that grows holds up to three times its items.
    spend(std::ssize(text) + 3 * static_cast<int64_t>(sizeof(std::string)));
    texts.emplace_back(text);
    return static_cast<int32_t>(texts.size() - 1);
  }

  template <typename Item>
  std::vector<Item> allocate(int64_t items, const Item& value) {
    spend(items * static_cast<int64_t>(sizeof(Item)));
    return std::vector<Item>(items, value);
  }

  void spend(int64_t bytes) {
    spent_bytes_ += bytes;
    if (spent_bytes_ > most_bytes_) {
      fail_invalid(
          "the input takes over {} once it is decoded, which is max_frame_size under [limits]; "
          "select fewer rows",
          format_bytes(most_bytes_));
    }
    on_allocate_(bytes);
  }

  std::string_view take(int64_t bytes) {
    if (bytes > std::ssize(unread_)) reject_block("it ends early");
    const std::string_view taken = unread_.substr(0, bytes);
    unread_.remove_prefix(bytes);
    return taken;
  }

  // The highest byte comes first.
  uint64_t integer(int64_t bytes) {
    uint64_t value = 0;
    for (const char byte : take(bytes)) value = value << 8U | static_cast<uint8_t>(byte);
    return value;
  }

  int64_t count() {
    const auto value = static_cast<int32_t>(integer(4));
    if (value < 0) reject_block("a count is {}", value);
    return value;
  }

  std::string_view unread_;
  // Of the BOOLEAN column being read. Unlike other values, these cover the NULL rows too.
  std::string_view bits_;
  const int64_t most_bytes_;
  int64_t spent_bytes_ = 0;
  const std::function<void(int64_t)>& on_allocate_;
};

void append_integer(uint64_t value, unsigned bytes, std::string& out) {
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

}  // namespace

TsBlock read_tsblock(std::string_view bytes, int64_t most_bytes,
                     const std::function<void(int64_t bytes)>& on_allocate) {
  return Reader(bytes, most_bytes, on_allocate).read();
}

std::string write_tsblock(std::span<const double> values) {
  constexpr char kNoNulls = 0;
  std::string out;
  append_integer(1, 4, out);
  out += static_cast<char>(kDoubleCode);
  append_integer(values.size(), 4, out);
  out.append(2, static_cast<char>(Encoding::kInt64));
  out += kNoNulls;
  out.append(8 * values.size(), 0);
  out += kNoNulls;
  for (const double value : values) append_integer(std::bit_cast<uint64_t>(value), 8, out);
  return out;
}

}  // namespace ainode::iotdb

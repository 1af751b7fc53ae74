#include <random>

#include "ainode/node/iotdb/history.h"
#include "tests/node/iotdb/blocks.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string bytes_of(std::string hex) {
  std::erase(hex, ' ');
  return from_hex(hex);
}

// Three rows at the times 1, 2 and 3.
std::string block_of(std::string_view type, std::string_view encoding, std::string_view body) {
  return bytes_of(
      formatted("00000001{}00000003 02{}00 0000000000000001 0000000000000002 0000000000000003{}",
                type, encoding, body));
}

struct Example {
  std::string block;
  std::string cells;
};

std::vector<Example> examples() {
  return {
      {block_of("00", "00", "00 a0"), "1, 0, 1"},
      {block_of("00", "00", "01 40 20"), "0, NULL, 1"},
      {block_of("01", "01", "00 00000001 ffffffff 80000000"), "1, -1, -2147483648"},
      {block_of("02", "02", "01 a0 fffffffffffffffe"), "NULL, -2, NULL"},
      {block_of("03", "01", "01 00 3fc00000 c0000000 00000000"), "1.5, -2, 0"},
      {block_of("04", "02", "01 40 3ff8000000000000 c000000000000000"), "1.5, NULL, -2"},
      {block_of("04", "04", "02 01 80"), "NULL, NULL, NULL"},
      {block_of("04", "04", "02 00 3ff8000000000000"), "1.5, 1.5, 1.5"},
      {block_of("05", "03", "01 40 00000002 6869 00000000"), "hi, NULL, "},
      {block_of("07", "04", "00 01 80 00"), "NULL, NULL, NULL"},
      {block_of("08", "04", "02 00 00000000000003e8"), "1000, 1000, 1000"},
      {block_of("09", "04", "01 00 0135288a"), "20261002, 20261002, 20261002"},
      {block_of("0a", "04", "03 00 00000001 78"), "x, x, x"},
      {block_of("0b", "05", "03 00000002 01 40 00000001 61 00000003 00000001 00000000 00000000"),
       "NULL, a, a"},
      {block_of("01", "05", "04 00000002 01 00 00000007 00000003 00000000 00000001 00000001"),
       "7, 7, 7"},
      {block_of("0c", "03", "01 e0"), "NULL, NULL, NULL"},
  };
}

std::string format_cells(const Covariate& column) {
  std::vector<std::string> cells;
  cells.reserve(column.numbers.size() + column.codes.size());
  for (const double number : column.numbers)
    cells.push_back(std::isnan(number) ? "NULL" : formatted("{}", number));
  for (const int32_t code : column.codes)
    cells.push_back(code < 0 ? "NULL" : column.categories.at(code));
  return join(cells);
}

TEST(TsBlock, ReadsEveryTypeEncodingAndFormOfNull) {
  for (const Example& example : examples()) {
    const iotdb::TsBlock block = read_block(example.block);
    EXPECT_THAT(block.times, ElementsAre(1, 2, 3));
    EXPECT_EQ(format_cells(block.columns.at(0)), example.cells);
  }
}

TEST(TsBlock, ReadsBlocksWithNoRowsOrNoColumns) {
  EXPECT_THAT(read_block(bytes_of("00000001 04 00000000 02 04 00 02 01 80")).columns.at(0).numbers,
              ElementsAre());
  EXPECT_THAT(read_block(bytes_of("00000000 00000002 04 02 00 7fffffffffffffff")).times,
              ElementsAre(INT64_MAX, INT64_MAX));
}

TEST(TsBlock, WritesWhatADataNodeCanFillInPlace) {
  EXPECT_EQ(iotdb::write_tsblock(std::vector{1.5, -2.0}),
            bytes_of("00000001 04 00000002 02 02 00 0000000000000000 0000000000000000"
                     "00 3ff8000000000000 c000000000000000"));
}

TEST(TsBlock, SaysWhatIsWrong) {
  for (const auto& [block, cause] : std::vector<Example>{
           {"", "ends early"},
           {bytes_of("ffffffff"), "a count is -1"},
           {block_of("0d", "02", "01 e0"), "no type 13"},
           {block_of("06", "02", "01 e0"), "a VECTOR has the encoding 2"},
           {block_of("04", "01", "01 e0"), "a DOUBLE has the encoding 1"},
           {block_of("04", "02", "01 e0 00"), "goes on for 1 byte"},
           {block_of("04", "04", "04 04 04 04 04"), "nest too deep"},
           {block_of("04", "05", "02 00000001 01 80 00000002"), "wrong number of rows"},
           {block_of("04", "05", "02 00000001 01 80 00000003 00000001"), "no entry 1"},
           {bytes_of("00000000 00000001 02 01 80"), "a time is NULL"},
           {bytes_of("00000000 7fffffff 04 02 00 0000000000000001"), "takes over 64MiB"},
       }) {
    const std::string bytes = block;
    EXPECT_THAT(error_of([&] { read_block(bytes); }), HasSubstr(cause));
  }
}

int64_t held_bytes(const iotdb::TsBlock& block) {
  size_t bytes = 8 * block.times.capacity() + sizeof(Covariate) * block.columns.capacity();
  for (const Covariate& column : block.columns) {
    bytes += 8 * column.numbers.capacity() + 4 * column.codes.capacity() +
             sizeof(std::string) * column.categories.capacity();
    for (const std::string& text : column.categories) bytes += text.size();
    EXPECT_EQ(column.numbers.size() + column.codes.size(), block.times.size());
  }
  return static_cast<int64_t>(bytes);
}

void mutate(std::string& bytes, std::mt19937_64& random) {
  const size_t at = random() % (bytes.size() + 1);
  const std::string extreme = big_endian((uint64_t{1} << random() % 33) - random() % 2, 4);
  switch (random() % 5) {
    case 0:
      bytes.replace(at, 1, 1, static_cast<char>(random() % 14));
      break;
    case 1:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 2:
      bytes.replace(at, 4, extreme);
      break;
    case 3:
      bytes.erase(at, random() % 9);
      break;
    default:
      bytes.insert(at, bytes.substr(random() % (bytes.size() + 1), random() % 9));
  }
}

TEST(TsBlock, FuzzedBlocksAreReadOrRefusedWithinTheLimit) {
  constexpr int64_t kLimitBytes = 16 * kKiB;
  std::vector<Example> seeds = examples();
  // Runs throughout, so that a changed count of rows leaves it valid.
  seeds.push_back({bytes_of(
      "00000002 04 05 00000003 04 04 04 02 00 0000000000000001 02 01 80 03 00 00000001 78")});
  std::mt19937_64 random(7);
  std::map<std::string, int> outcomes;
  for (int round = 0; round < 100'000; ++round) {
    std::string bytes = seeds[random() % seeds.size()].block;
    for (uint64_t changes = 1 + random() % 3; changes > 0; --changes) mutate(bytes, random);
    int64_t announced_bytes = 0;
    try {
      const iotdb::TsBlock block =
          iotdb::read_tsblock(bytes, kLimitBytes, [&](int64_t more) { announced_bytes += more; });
      ASSERT_LE(held_bytes(block), announced_bytes) << to_hex(bytes);
      ++outcomes["read"];
    } catch (const Error& error) {
      ++outcomes[std::string_view(error.what()).starts_with("the input takes") ? "large" : "bad"];
    }
    ASSERT_LE(announced_bytes, kLimitBytes) << to_hex(bytes);
  }
  for (const char* outcome : {"read", "large", "bad"}) EXPECT_GT(outcomes[outcome], 500) << outcome;
}

TEST(History, TheUnitOfTheTimesDoesNotMatter) {
  for (const int64_t per_second : {1'000, 1'000'000, 1'000'000'000}) {
    std::vector<int64_t> times;
    for (const int64_t hour : {7, 6, 5, 2, 1, 0})
      times.push_back((1'767'225'600 + 3600 * hour + hour % 3) * per_second);
    const iotdb::Placement placement =
        iotdb::place_on_grid(times, 512).value_or(iotdb::Placement());
    EXPECT_THAT(placement.steps, ElementsAre(7, 6, 5, 2, 1, 0));
    EXPECT_EQ(placement.season, 24);
  }
}

TEST(History, TimesWithNoGridKeepTheirOrder) {
  for (const std::vector<int64_t>& times :
       std::vector<std::vector<int64_t>>{{},
                                         {5},
                                         {5, 5, 5},
                                         {1000, 1000, 2000, 2000, 3000, 3000},
                                         {1, 2, 3, 4, 5, 6, 1'767'225'600'000},
                                         {1, 2, 3, 4, 5, 6, 7, 8, 900, 901, 902}}) {
    EXPECT_FALSE(iotdb::place_on_grid(times, 512)) << join(times);
  }
  EXPECT_THAT(iotdb::place_in_order(std::vector<int64_t>{INT64_MAX, 9, -4, 9}).steps,
              ElementsAre(3, 1, 0, 2));
}

TEST(History, EventsAreNotSpreadOverTheClocksResolution) {
  std::mt19937_64 random(5);
  std::vector<int64_t> times = {0};
  while (times.size() < 500)
    times.push_back(times.back() + 1000 * static_cast<int64_t>(1 + random() % 15));
  EXPECT_FALSE(iotdb::place_on_grid(times, 8192));
}

TEST(History, AnyTimesGetStepsInTheirOrder) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 3000; ++round) {
    std::vector<int64_t> times(2 + random() % 12);
    const uint64_t step = random() >> random() % 64;
    uint64_t time = random() >> random() % 64;
    for (int64_t& each : times) each = static_cast<int64_t>(time += step * (1 + random() % 5 / 4));
    std::ranges::sort(times);
    const iotdb::Placement placement =
        iotdb::place_on_grid(times, 512).value_or(iotdb::place_in_order(times));
    ASSERT_TRUE(placement.steps.front() == 0 && std::ranges::is_sorted(placement.steps))
        << join(times);
  }
}

}  // namespace
}  // namespace ainode::test

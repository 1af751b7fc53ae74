#include "ainode/common/interface/mistyped.h"

#include <gmock/gmock.h>

namespace ainode::interface {
namespace {

TEST(Mistyped, AnUnknownArgumentIsNamedWithTheNearestThatItsFunctionTakes) {
  EXPECT_EQ(describe_unknown_argument("FROM ainode.forecast('t', level => f(x => 1), Horizn := 2)"),
            "forecast has no argument 'horizn'; the nearest is 'horizon'");
  EXPECT_EQ(describe_unknown_argument("FROM ainode.backtest_rows('t', \"window\" => 2)"),
            "backtest has no argument 'window'; the nearest is 'windows'");
  EXPECT_THAT(describe_unknown_argument("FROM ainode.forecast('t', höhe => 2)"),
              testing::Optional(testing::HasSubstr("'höhe'")));
}

TEST(Mistyped, TextCommentsAndOtherFunctionsAreNotMistakes) {
  for (const char* sql : {"FROM ainode.forecast(source => 'FROM f(a => ''('')', horizon => 1)",
                          "FROM ainode.forecast($$ a => $$, /* b => */ horizon => 1 -- c =>\n)",
                          "FROM forecast(a => 1), ainode.inspect('t'), read_csv('x', b := 1)",
                          "ainode.forecast('", "))) a => \"", ""}) {
    EXPECT_EQ(describe_unknown_argument(sql), std::nullopt) << sql;
  }
}

}  // namespace
}  // namespace ainode::interface

#include "ainode/common/base/text.h"

#include "ainode/common/base/model_name.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/address.h"
#include "ainode/common/os/machine.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, QuotingDoublesTheMark) {
  EXPECT_EQ(quote("it's", '\''), "'it''s'");
  EXPECT_EQ(quote("\"", '"'), "\"\"\"\"");
  EXPECT_EQ(quote("", '"'), "\"\"");
}

TEST(Text, TheNearestNameHasTheFewestEdits) {
  EXPECT_EQ(nearest_name("MEMROY", {"model", "memory", "device"}), "memory");
}

TEST(Units, SizesNeedAUnit) {
  EXPECT_EQ(parse_bytes("1.5 GiB"), 1536 * kMiB);
  EXPECT_EQ(parse_bytes("2gb"), 2'000'000'000);
  for (const char* bad : {"2", "GiB", "-1MiB", "0B", "nanMiB", "1e30GiB", "2 gigs"}) {
    EXPECT_EQ(parse_bytes(bad), std::nullopt) << bad;
  }
}

TEST(Names, TheNearestIsFoundInAnyCase) { EXPECT_EQ(nearest_name("UTX", {"CET", "UTC"}), "UTC"); }

TEST(Names, ARevisionIsWholeOrHasSevenCharacters) {
  for (const char* name : {"m", "m@0123456", "m@0123456789"})
    EXPECT_TRUE(names_model(name, "m@0123456789")) << name;
  for (const char* name : {"", "m@", "m@012345", "m@0123457", "mm"})
    EXPECT_FALSE(names_model(name, "m@0123456789")) << name;
  EXPECT_TRUE(names_model("ets@1", "ets@1"));
  EXPECT_FALSE(names_model("ets@1", "ets@10"));
}

TEST(Cores, ListsComeBackInOneForm) {
  EXPECT_THAT(parse_cores("4, 0-2,1"), ElementsAre(0, 1, 2, 4));
  EXPECT_EQ(format_cores({0, 1, 2, 4}), "0-2,4");
  for (const char* bad : {"", "3-1", "1-2-3", "x", "0-99999"}) {
    EXPECT_THAT(error_of([&] { parse_cores(bad); }), HasSubstr("not a list of cores")) << bad;
  }
}

TEST(Address, ReadsWhatItPrints) {
  for (const char* text : {"127.0.0.1:10811", "[::1]:80", "unix:/run/ainode.sock"}) {
    EXPECT_EQ(Address::parse(text).to_string(), text);
    EXPECT_TRUE(Address::parse(text).is_local());
  }
  EXPECT_FALSE(Address::parse("0.0.0.0:1").is_local());
  for (const char* bad : {"10811", "host:", "host:70000", "unix:", "http://host:80"}) {
    EXPECT_THAT(error_of([&] { Address::parse(bad); }), HasSubstr("not an address")) << bad;
  }
}

}  // namespace
}  // namespace ainode::test

#include "ainode/cli/files/database.h"

#include "ainode/common/base/error.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

TEST(FileDatabase, ItClosesWhileTheErrorOfARowUnwinds) {
  const auto refuse_the_first_row = [] {
    const ainode::Database db;
    // Other threads are still scanning it when the first row comes.
    db.execute("SET threads = 4; CREATE TABLE t AS FROM range(1_000_000)");
    db.for_each_row("SELECT md5(range::VARCHAR) FROM t", [](auto) { fail_invalid("a bad row"); });
  };
  for (int trial = 0; trial < 20; ++trial) EXPECT_EQ(error_of(refuse_the_first_row), "a bad row");
}

}  // namespace
}  // namespace ainode::test

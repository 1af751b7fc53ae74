// Runs each file of tests/scenarios in a real DuckDB. CONTRIBUTING.md gives their format.

#include <filesystem>
#include <regex>

#include "tests/support/database.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

struct Block {
  enum class Kind : uint8_t { kStatement, kQuery, kError };
  int line = 0;
  Kind kind = Kind::kStatement;
  std::string sql;
  std::vector<std::string> expected;
};

struct Script {
  std::vector<std::string> models = {kSmallModel};
  std::vector<std::string> shared_files;
  std::vector<Block> blocks;
};

Script parse_script(std::string_view text) {
  constexpr std::string_view kNeeds = "-- needs ";
  constexpr std::string_view kReads = "-- reads ";
  Script script;
  bool in_block = false;
  bool is_skipped = false;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.starts_with(kNeeds)) script.models.emplace_back(line.substr(kNeeds.size()));
    if (line.starts_with(kReads)) script.shared_files.emplace_back(line.substr(kReads.size()));
    if (line == "-- only postgres") is_skipped = true;
    if (line.empty()) in_block = is_skipped = false;
    if (line.empty() || line.starts_with("-- ") || is_skipped) continue;
    if (!std::exchange(in_block, true)) script.blocks.push_back({number});
    Block& block = script.blocks.back();
    if (line == "----" || line == "---- error") {
      block.kind = line == "----" ? Block::Kind::kQuery : Block::Kind::kError;
    } else if (block.kind == Block::Kind::kStatement) {
      block.sql += formatted("{}\n", line);
    } else {
      block.expected.emplace_back(line);
    }
  }
  return script;
}

void check(const Database& db, const Block& block) {
  std::vector<std::string> rows;
  const std::string error = error_of([&] {
    if (block.kind == Block::Kind::kQuery) {
      rows = db.rows(block.sql);
    } else {
      db.execute(block.sql);
    }
  });
  if (block.kind != Block::Kind::kError) {
    ASSERT_EQ(error, "(no error)");
    EXPECT_EQ(join(rows, "\n"), join(block.expected, "\n"));
    return;
  }
  ASSERT_FALSE(block.expected.empty());
  // DuckDB echoes the statement after the message, where any name would be found.
  const std::string message = error.substr(0, error.find("\nLINE "));
  for (const std::string& part : block.expected) EXPECT_THAT(message, testing::HasSubstr(part));
}

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(source_file("tests/scenarios"))) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

using Scenario = testing::TestWithParam<std::string>;

TEST_P(Scenario, Passes) {
  const std::string path = source_file(formatted("tests/scenarios/{}.sql", GetParam()));
  const TempFolder scratch;
  std::string text = std::regex_replace(read_file(path), std::regex(R"(\$SCRATCH/)"), scratch / "");
  text = std::regex_replace(text, std::regex(R"(\$SHARED/)"), shared_file(""));
  const Script script = parse_script(text);
  for (const std::string& model : script.models) SKIP_WITHOUT_MODEL(model);
  for (const std::string& file : script.shared_files) SKIP_WITHOUT_SHARED(file);
  const TestHome home(kSmallModelConfig);
  const Database db;
  for (const Block& block : script.blocks) {
    const testing::ScopedTrace trace(path.c_str(), block.line, "in this block");
    check(db, block);
  }
}

INSTANTIATE_TEST_SUITE_P(Sql, Scenario, testing::ValuesIn(scenario_names()),
                         [](const auto& name) { return name.param; });

}  // namespace
}  // namespace ainode::test

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/interface/table.h"

// The arguments and functions of table.h, as data that a program can loop over.
namespace ainode::interface {

// The C++ type of each type of argument. One that was not given is empty.
using Text = std::optional<std::string>;
// One of a few choices.
using Word = Text;
// A host may have types of its own for these two, and sends them as text.
using Time = Text;
using Interval = Text;
// At least Argument::least_count.
using Count = std::optional<int64_t>;
// A Count of steps. A user may give a duration instead, which a host sends as `stride_duration`.
using Span = Count;
using Number = std::optional<double>;
using Flag = std::optional<bool>;
using Numbers = std::vector<double>;
// Of the input's columns.
using Names = std::vector<std::string>;
// Each has such names, with commas between.
using Sets = std::vector<std::string>;

// What an argument is about. A function takes an argument if it has all of the argument's topics.
enum Topic : uint16_t {
  kAlways = 0,
  kColumns = 1 << 0,
  kTimes = 1 << 1,
  kModel = 1 << 2,
  kHorizon = 1 << 3,
  kUntil = 1 << 4,
  kQuantiles = 1 << 5,
  // The windows of a backtest.
  kWindows = 1 << 6,
  // The points that are judged for anomalies.
  kPoints = 1 << 7,
  // The totals of a hierarchy.
  kTotals = 1 << 8,
  // The effects of covariates.
  kEffects = 1 << 9,
};

struct Argument {
  enum class Type : uint8_t {
    kText,
    kWord,
    kTime,
    kInterval,
    kCount,
    kSpan,
    kNumber,
    kFlag,
    kNumbers,
    kNames,
    kSets
  };

  int64_t least_count() const { return default_text == "0" ? 0 : 1; }

  std::string_view name;
  Type type;
  int topics;
  std::string_view placeholder;
  std::string_view default_text;
  std::string_view help;
};

struct Function {
  bool has(int wanted) const { return (wanted & ~topics) == 0; }
  bool takes(const Argument& argument) const { return has(argument.topics); }
  bool reads_a_table() const { return has(kColumns); }
  // The arguments in its SQL signature. One that reads a table has them all, so that it can refuse
  // a misplaced argument by its name.
  std::vector<Argument> signature() const;

  std::string_view name;
  int topics;
  // With spaces between.
  std::string_view columns;
  std::string_view help;
};

std::span<const Argument> arguments();
std::span<const Function> functions();

// `name` is in the table.
const Argument& argument_named(std::string_view name);
// Throws an Error for a name that is not.
const Function& function_named(std::string_view name);

}  // namespace ainode::interface

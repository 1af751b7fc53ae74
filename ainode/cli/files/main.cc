// The commands that work on a file. They are a program of their own so that the node and the
// other commands need not load DuckDB.

#include <CLI/CLI.hpp>
#include <array>
#include <iostream>

#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/usage/completion.h"
#include "ainode/cli/usage/usage.h"
#include "ainode/common/interface/interface.h"

namespace ainode {
namespace {

class Flags {
 public:
  Flags(CLI::App& app, FileOptions& options) : app_(app), options_(options) {}

  // A flag for each argument of the SQL function, and then the command's own.
  void add_all(const interface::Function& function) {
    add_file()->required();
    app_.add_option("-o,--output", options_.output, "Write .csv, .tsv, .json or .parquet")
        ->type_name("FILE");
    app_.add_flag_callback(
        "--no-formula-guard", [&options = options_] { options.guards_formulas = false; },
        "In CSV, put no apostrophe before text that a spreadsheet would run");
    for (const Argument& argument : interface::arguments()) {
      if (function.takes(argument)) add_argument(argument);
    }
    if (function.has(interface::kWindows)) {
      app_.get_option("--horizon")->required();
      app_.get_option("--model")
          ->type_name("A,B")
          ->description("The models to compare; A+B is their average (default chronos-2)")
          ->multi_option_policy(CLI::MultiOptionPolicy::Join)
          ->delimiter(',');
    }
    if (function.name != "evaluate") {
      const bool judges = function.has(interface::kPoints);
      if (judges) describe_anomaly_flags();
      app_.add_option("--plot", options_.plot,
                      judges ? "Draw the values, their normal range and the events"
                             : "Draw history, forecast and band")
          ->type_name("FILE.svg")
          ->check([](const std::string& path) {
            return lower_case(path).ends_with(".svg")
                       ? ""
                       : "a plot is SVG, so its name must end in .svg";
          });
    }
    add_spelling();
  }

  // Those of `ainode model check`.
  void add_for_check(const interface::Function& function) {
    const auto store_model = [&options = options_](const std::string& name) {
      if (trim(name).empty() || name.find_first_of(",+") != std::string::npos)
        throw CLI::ValidationError("give one model's id; `ainode evaluate` compares several");
      options.arguments["model"] = trim(name);
    };
    app_.add_option_function<std::string>("ID", store_model,
                                          "The model, as `ainode model list` shows it")
        ->required()
        ->type_name("");
    CLI::Option* file = add_file();
    file->description(file->get_description() + " (default: the example's daily sales)");
    // An unset shell variable must not pass for the example.
    file->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
    app_.add_flag("--json", options_.wants_json, "Print JSON");
    // These would hide the model's own faults, or change what the verdict is about.
    const std::set<std::string_view> left_out = {"model",     "level",         "on_error",
                                                 "calibrate", "grouping_sets", "reconcile"};
    for (const Argument& argument : interface::arguments()) {
      if (function.takes(argument) && !left_out.contains(argument.name)) add_argument(argument);
    }
    app_.get_option("--horizon")->description("How many steps to forecast (default 7)");
    app_.get_option("--windows")
        ->description(
            "How many windows; the last one ends with the series (default 4, or 12 for the "
            "example)");
    add_spelling();
  }

 private:
  using Argument = interface::Argument;

  CLI::Option* add_file() {
    return app_
        .add_option(
            "FILE", options_.path,
            "CSV, TSV, Excel (.xlsx) or Parquet; text may be gzipped, and - is standard input")
        ->type_name("");
  }

  // These differ from a forecast's.
  void describe_anomaly_flags() {
    app_.get_option("--last-n")
        ->description("How many of the latest points to judge (default all)")
        ->excludes("--since");
    app_.get_option("--level")->description(
        "Only test each point against a prediction interval of this probability; needs --last-n or "
        "--since");
    app_.get_option("--context")
        ->description("The most steps of history that the model reads (default 512)");
    app_.get_option("--value-col")->description("The column to judge");
    app_.get_option("--value-cols")->description("Several columns to judge");
    app_.get_option("--as-of")->description(
        "The last time to read; a series that stops before it is silent");
    CLI::Option* duplicates = app_.get_option("--duplicates");
    const std::string help = duplicates->get_description();
    duplicates->description(help.substr(0, help.rfind('(')) + "(default avg)");
  }

  // Commas are between the keys of one set.
  CLI::Option* add_sets(const std::string& flag, const std::string& name, const std::string& help) {
    const auto store = [&options = options_, name](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        for (const std::string_view set : split(text, ';')) options.lists[name].emplace_back(set);
      }
    };
    return app_
        .add_option_function<std::vector<std::string>>(
            flag, store, help + ", as in '();region;region,product'. () is the total of all")
        ->allow_extra_args(false);
  }

  void add_argument(const Argument& argument) {
    using enum Argument::Type;
    const std::string name(argument.name);
    std::string flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    const std::vector<std::string_view> words = split(argument.placeholder, '|');
    std::string help(argument.help);
    if (argument.type == kWord) help += ": " + join(words);
    if (!argument.default_text.empty()) help += formatted(" (default {})", argument.default_text);

    FileOptions& options = options_;
    CLI::Option* option = nullptr;
    if (argument.type == kFlag) {
      option = app_.add_flag_callback(
          flag, [&options, name] { options.arguments[name] = "true"; }, help);
    } else if (argument.type == kNames || argument.type == kNumbers) {
      const auto store = [&options, name](const std::vector<std::string>& items) {
        std::erase(options.lists[name] = items, "");
      };
      option = app_.add_option_function<std::vector<std::string>>(flag, store, help)
                   ->delimiter(',')
                   ->allow_extra_args(false);
    } else if (argument.type == kSets) {
      option = add_sets(flag, name, help);
    } else {
      option = app_.add_option_function<std::string>(
          flag, [&options, name](const std::string& text) { options.arguments[name] = text; },
          help);
    }
    option->type_name(argument.type == kWord ? "WORD" : std::string(argument.placeholder));
    if ((argument.topics & interface::kColumns) != 0)
      option->group("Columns (the first three are guessed if there is one sensible choice)");
    if ((argument.topics & interface::kTimes) != 0) option->group("Steps");

    if (argument.type == kNumber || argument.type == kNumbers)
      option->check(CLI::Number.description(""));
    if (argument.type == kWord)
      option->check(
          CLI::IsMember(std::vector<std::string>(words.begin(), words.end()), CLI::ignore_case)
              .description(""));
    if (argument.type != kCount) return;
    option->check([least = argument.least_count()](const std::string& text) {
      return parse_integer(text) >= least
                 ? ""
                 : formatted("must be a whole number {}, but it is {}",
                             least == 0 ? "of 0 or more" : "above 0", text);
    });
  }

  void add_spelling() {
    app_.option_defaults()->group("Spelling (found from the file unless it is ambiguous)");
    app_.add_option("--sheet", options_.sheet, "A workbook's sheet, by name or number")
        ->type_name("NAME");
    app_.add_option("--date-format", options_.date_format,
                    "dmy, mdy, ymd, serial (a spreadsheet's day numbers), unix (seconds), integer, "
                    "or a pattern such as '%d.%m.%Y %H.%M'")
        ->type_name("FORMAT")
        ->check([](const std::string& format) {
          const std::set<std::string> words = {"dmy", "mdy", "ymd", "serial", "unix", "integer"};
          const bool is_known = words.contains(format) || format.find('%') != std::string::npos;
          return is_known ? "" : formatted("must be {} or a pattern with %", join(words));
        });
    const auto store_mark = [&options = options_](const std::string& mark) {
      options.decimal_mark = mark == "comma" || mark == "," ? ',' : '.';
    };
    app_.add_option_function<std::string>("--decimal", store_mark,
                                          "The decimal mark: point or comma")
        ->type_name("MARK")
        ->check(CLI::IsMember({"point", "comma", ".", ","}).description(""));
    const auto store_delimiter = [&options = options_](const std::string& text) {
      const bool is_tab = text == "tab" || text == "\\t";
      if (!is_tab && text.size() != 1)
        throw CLI::ValidationError("--delimiter", "must be one character, or tab");
      options.delimiter = is_tab ? '\t' : text.front();
    };
    app_.add_option_function<std::string>("--delimiter", store_delimiter, "One character, or tab")
        ->type_name("CHAR");
    app_.add_option("--encoding", options_.encoding,
                    "Such as windows-1252 (default UTF-8, or UTF-16 with a byte-order mark)")
        ->type_name("NAME");
  }

  CLI::App& app_;
  FileOptions& options_;
};

struct Command {
  std::string_view name;
  // The SQL function whose arguments are its flags.
  std::string_view function;
  std::string_view help;
  void (*run)(const FileOptions&);
  void (Flags::*add_flags)(const interface::Function&) = &Flags::add_all;
};

constexpr std::array kCommands = {
    Command{"forecast", "forecast",
            "Forecast each series of a file: a table and a chart on a terminal, CSV in a pipe.",
            forecast_file},
    Command{"backtest", "backtest",
            "Forecast the past of each series of a file, and show that beside what happened.",
            backtest_file},
    Command{"evaluate", "evaluate",
            "Score models on the end of each series of a file, beside seasonal naive.",
            evaluate_file},
    Command{"explain", "explain",
            "Show how much each covariate that is known in advance adds to a file's forecast.",
            explain_file},
    Command{
        "anomalies", "detect_anomalies",
        "Find the anomalies in a file: events and a chart on a terminal, every point in a pipe.",
        find_anomalies_in_file},
    Command{"model check", "evaluate",
            "Backtest a model beside seasonal naive, in each precision that it can run in on this "
            "processor. The exit status is 1 if it does not pass.",
            check_model, &Flags::add_for_check}};

// The first argument is the command.
int run(int argc, char** argv) {
  const auto* found = std::ranges::find(kCommands, argc > 1 ? argv[1] : "", &Command::name);
  const Command& chosen = found == kCommands.end() ? kCommands.front() : *found;
  CLI::App app(std::string(chosen.help), formatted("ainode {}", chosen.name));
  app.failure_message([](const CLI::App* command, const CLI::Error& error) {
    return usage_error(*command, error.what());
  });
  FileOptions options;
  (Flags(app, options).*chosen.add_flags)(interface::function_named(chosen.function));
  if (argc == 3 && argv[2] == kCompleteFlag) {
    print_completions(app, {}, std::cout);
    return 0;
  }
  try {
    app.parse(std::max(argc - 1, 1), argv + std::min(argc - 1, 1));
    if (interface::function_named(chosen.function).has(interface::kUntil) &&
        options.arguments.contains("horizon") == options.arguments.contains("until")) {
      throw CLI::ValidationError(
          "give either --horizon, the number of steps, or --until, the last time");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  chosen.run(options);
  return std::cout.flush() ? 0 : kFailed;
}

}  // namespace
}  // namespace ainode

int main(int argc, char** argv) {
  try {
    return ainode::run(argc, argv);
  } catch (const std::exception& error) {
    ainode::note(error.what());
    return ainode::kFailed;
  }
}

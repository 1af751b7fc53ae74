// `ainode forecast` and `ainode evaluate`. They are a program of their own so that the node and the
// other commands need not load DuckDB.

#include <CLI/CLI.hpp>
#include <iostream>

#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/usage/completion.h"
#include "ainode/cli/usage/usage.h"

namespace ainode {
namespace {

class Flags {
 public:
  Flags(CLI::App& app, FileOptions& options) : app_(app), options_(options) {}

  void add_for_forecast() {
    argument("--horizon", "N", "Steps ahead")->check(positive());
    argument("--until", "TIME", "Or the last time wanted");
    app_.add_option("--model", options_.models, "A model's id (default chronos-2)")
        ->type_name("ID")
        ->expected(1)
        ->allow_extra_args(false);
    list("--quantiles", "P,Q", options_.quantiles, "Further levels, such as 0.05,0.95")
        ->check(CLI::Number.description(""));
    app_.add_option("--plot", options_.plot, "Draw history, forecast and band")
        ->type_name("FILE.svg")
        ->check([](const std::string& path) {
          return lower_case(path).ends_with(".svg") ? ""
                                                    : "a plot is SVG, so its name must end in .svg";
        });
  }

  void add_for_evaluate() {
    argument("--horizon", "N", "Steps in a window")->required()->check(positive());
    argument("--windows", "N", "How many windows, the last ending with the series (default 1)")
        ->check(positive());
    argument("--stride", "N", "Steps between windows (default the horizon)")->check(positive());
    list("--model", "A,B", options_.models, "The models to compare (default chronos-2)");
  }

  void add_shared() {
    app_.add_option("FILE", options_.path,
                    "CSV, TSV or Parquet; text may be gzipped, and - is standard input")
        ->required()
        ->type_name("");
    app_.add_option("-o,--output", options_.output, "Write .csv, .tsv, .json or .parquet")
        ->type_name("FILE");
    app_.add_flag_callback(
        "--no-formula-guard", [&options = options_] { options.guards_formulas = false; },
        "In CSV, put no apostrophe before text that a spreadsheet would run");
    argument("--level", "P", "Coverage of the band (default 0.8)")
        ->check(CLI::Number.description(""));
    argument("--context", "N", "Most steps of history to use")->check(positive());
    argument("--min-value", "X", "The lowest possible value (default 0 for counts)")
        ->check(CLI::Number.description(""));
    argument("--max-value", "X", "The highest possible value")->check(CLI::Number.description(""));
    choice("--on-error", {"status", "fail", "fallback"}, "For a bad series");
    argument("--timeout", "SECONDS", "For each model's run")->check(CLI::Number.description(""));
    argument("--options", "JSON", R"(The model's options, such as '{"season": 7}')");
    app_.add_flag_callback(
        "--raw", [&options = options_] { options.arguments["raw"] = "true"; },
        "The model's own numbers, with none of the node's corrections");
    add_columns();
    add_series();
    add_spelling();
  }

 private:
  static CLI::Validator positive() {
    return {[](const std::string& text) {
              return parse_integer(text) > 0
                         ? ""
                         : formatted("must be a whole number above 0, but it is {}", text);
            },
            ""};
  }

  // A flag that is the SQL argument of the same name.
  CLI::Option* argument(const std::string& flag, const std::string& type, const std::string& help) {
    std::string name = flag.substr(2);
    std::ranges::replace(name, '-', '_');
    const auto store = [&options = options_, name](const std::string& text) {
      options.arguments[name] = text;
    };
    return app_.add_option_function<std::string>(flag, store, help)->type_name(type);
  }

  void choice(const std::string& flag, const std::vector<std::string>& words,
              const std::string& help) {
    argument(flag, "WORD", formatted("{}: {}", help, join(words)))
        ->check(CLI::IsMember(words, CLI::ignore_case).description(""));
  }

  CLI::Option* list(const std::string& flag, const std::string& type,
                    std::vector<std::string>& items, const std::string& help) {
    return app_.add_option(flag, items, help)
        ->type_name(type)
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_columns() {
    app_.option_defaults()->group(
        "Columns (the first three are guessed if there is one sensible choice)");
    app_.add_option("--time-col", options_.time_col, "Dates, times or integers")->type_name("NAME");
    app_.add_option("--value-col", options_.value_col, "What to forecast")->type_name("NAME");
    const auto store_keys = [&options = options_](const std::string& names) {
      std::vector<std::string>& keys = options.id_cols.emplace();
      for (const std::string_view name : split(names, ',')) {
        if (!name.empty()) keys.emplace_back(name);
      }
    };
    app_.add_option_function<std::string>("--id-cols", store_keys,
                                          "What tells series apart; '' for one series")
        ->type_name("A,B");
    list("--future-covariate-cols", "A,B", options_.future_covariate_cols,
         "Known in advance, from later rows with no value");
    list("--past-covariate-cols", "A,B", options_.past_covariate_cols,
         "Known only up to the last value");
  }

  void add_series() {
    app_.option_defaults()->group("Steps");
    argument("--freq", "STEP",
             "Such as '15 minutes', '1 month' or 'business day' (default inferred)");
    argument("--timezone", "ZONE", "For times with an offset, such as Europe/Berlin");
    choice("--align", {"nearest", "floor"}, "How a row finds its step");
    choice("--duplicates", {"error", "sum", "count", "avg", "min", "max", "first", "last"},
           "For rows in one step");
    choice("--fill", {"missing", "zero", "linear", "previous", "error"}, "For steps with no value");
    argument("--as-of", "TIME", "The last time to use, such as 2025-03-31");
  }

  void add_spelling() {
    app_.option_defaults()->group("Spelling (found from the file unless it is ambiguous)");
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

// The first argument is the command.
int run(int argc, char** argv) {
  const bool evaluates = argc > 1 && std::string_view(argv[1]) == "evaluate";
  CLI::App app(
      evaluates
          ? "Score models on the end of each series of a file, beside seasonal naive."
          : "Forecast each series of a file: a table and a chart on a terminal, CSV in a pipe.",
      evaluates ? "ainode evaluate" : "ainode forecast");
  app.failure_message([](const CLI::App* command, const CLI::Error& error) {
    return usage_error(*command, error.what());
  });
  FileOptions options;
  Flags flags(app, options);
  evaluates ? flags.add_for_evaluate() : flags.add_for_forecast();
  flags.add_shared();
  if (argc == 3 && argv[2] == kCompleteFlag) {
    print_completions(app, {}, std::cout);
    return 0;
  }
  try {
    app.parse(std::max(argc - 1, 1), argv + std::min(argc - 1, 1));
    if (!evaluates &&
        options.arguments.contains("horizon") == options.arguments.contains("until")) {
      throw CLI::ValidationError(
          "give either --horizon, the number of steps, or --until, the last time");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  evaluates ? evaluate_file(options) : forecast_file(options);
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

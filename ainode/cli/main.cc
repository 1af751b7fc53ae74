#include <CLI/CLI.hpp>
#include <iostream>
#include <set>

#include "ainode/cli/commands.h"
#include "ainode/cli/usage/completion.h"
#include "ainode/cli/usage/usage.h"
#include "ainode/cli/version.h"

namespace ainode {
namespace {

constexpr const char* kEnvironmentHelp = R"(Environment:
  AINODE_ADDRESS  The node to use: host:port, tls://host:port or unix:PATH. Unset, your own starts
                  For a cluster: etcd://host:port/NAME, or etcd+tls://host:port/NAME
  AINODE_TOKEN    Its token, if it has [auth]; status, job, model and stop need the admin token
  AINODE_CA_FILE  The authority of its certificate, if the system does not trust that
  AINODE_NODE_USER
                  Who runs it, if it is on this machine and that is not you, root or ainode
  AINODE_ETCD_USER, _PASSWORD, _CA_FILE, _CERTIFICATE, _KEY
                  What a cluster's etcd asks of its clients
  AINODE_HOME     Holds added models, and your own node's socket, log and ainode.toml
                  (default ~/.local/share/ainode))";

void add_model_commands(CLI::App& app) {
  struct Arguments {
    std::string id;
    std::string source;
    std::string base;
    std::string device;
    bool as_json = false;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* model = app.add_subcommand("model", "List, add, check, remove, load or unload models")
                        ->require_subcommand(1);
  const auto add = [&](const char* name, const char* description, std::function<void()> action) {
    CLI::App* command = model->add_subcommand(name, description)->callback(std::move(action));
    command->add_option("ID", given->id, "The model's id, as in SQL's model argument")->required();
    return command;
  };
  model->add_subcommand("list", "Show the built-in and added models")
      ->callback([=] { model_list(given->as_json); })
      ->add_flag("--json", given->as_json, "Print JSON");
  add("show", "Show a model's family, licence, limits and warm-up profile", [=] {
    model_show(given->id, given->as_json);
  })->add_flag("--json", given->as_json, "Print JSON");
  CLI::App* adding = add("add", "Check a checkpoint or a LoRA adapter, and add it under a new id",
                         [=] { model_add(given->id, given->source, given->base); });
  adding
      ->add_option("SOURCE", given->source,
                   "A folder that save_pretrained wrote, which is copied; or "
                   "hf://owner/name[@revision]")
      ->required();
  adding
      ->add_option("--base", given->base,
                   "The model to merge an adapter into: an id, a folder or hf://owner/name "
                   "(default: the one that the adapter names)")
      ->type_name("MODEL");
  model->add_subcommand("check", "Backtest a model beside seasonal naive, and compare precisions");
  add("pull", "Download a model now, rather than on first use", [=] { model_pull(given->id); });
  add("remove", "Wait for an added model's jobs, and delete it", [=] { model_remove(given->id); });
  add("load", "Start a model's pools, and keep them until it is unloaded or the node stops",
      [=] { model_load(given->id, given->device); })
      ->add_option("--device", given->device,
                   "As `ainode status` shows it (default: where there is room)")
      ->type_name("NAME");
  add("unload", "Wait for a model's jobs, and end its pools", [=] { model_unload(given->id); });
}

// The arguments for the program that works on files, if `words` begin with one of its commands.
std::optional<std::vector<std::string>> as_file_command(std::vector<std::string> words) {
  if (words.size() >= 2 && words[0] == "model" && words[1] == "check") {
    words.erase(words.begin());
    words[0] = "model check";
    return words;
  }
  const std::set<std::string> others = {"forecast", "backtest", "evaluate", "explain", "anomalies"};
  return !words.empty() && others.contains(words[0]) ? std::optional(words) : std::nullopt;
}

int run(int argc, char** argv) {
  // Before parsing, since every argument is another program's, --help too.
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "sql") sql({argv + 2, argv + argc});
  const bool completes = first == kCompleteFlag;
  if (const auto words = as_file_command({argv + std::min(argc, completes ? 2 : 1), argv + argc}))
    run_file_command(completes ? std::vector<std::string>{words->front(), argv[1]} : *words);

  CLI::App app("Forecasting in SQL, on your own hardware.", "ainode");
  app.set_version_flag("--version", version_line(),
                       "Print the version, the commit and libtorch's version");
  app.require_subcommand(1);
  app.failure_message(
      [](const CLI::App* top, const CLI::Error& error) { return usage_error(*top, error.what()); });

  std::optional<std::string> config_path;
  const auto add_config = [&](CLI::App* command) {
    return command
        ->add_option("--config", config_path,
                     "The config file (default $AINODE_HOME/ainode.toml), or IoTDB's "
                     "iotdb-ainode.properties")
        ->type_name("FILE");
  };

  app.add_subcommand("forecast", "Forecast the series of a CSV, Excel or Parquet file");
  app.add_subcommand("backtest", "Draw forecasts of such a file's past beside what happened");
  app.add_subcommand("evaluate", "Score models on such a file, beside seasonal naive");
  app.add_subcommand("explain", "Show what each covariate adds to such a file's forecast");
  app.add_subcommand("anomalies", "Find spikes, shifts, stuck values and silences in such a file");
  app.add_subcommand("sql", "The DuckDB shell with the extension loaded; arguments pass through");
  app.add_subcommand("extension-path", "Print the file to LOAD in a DuckDB of your own")
      ->callback(extension_path);

  bool on_demand = false;
  bool is_private = false;
  CLI::App* serve_command =
      app.add_subcommand("serve", "Run the node in the foreground; SIGTERM drains it");
  add_config(serve_command);
  serve_command->add_flag("--on-demand", on_demand)->group("");
  serve_command->add_flag("--private", is_private)->group("");
  serve_command->callback([&] {
    // Not CLI11's excludes, which for a hidden flag leaves a stray word in --help.
    if (on_demand && config_path) throw CLI::ExcludesError("--on-demand", "--config");
    if (is_private && config_path) throw CLI::ExcludesError("--private", "--config");
    if (is_private) {
      serve_privately();
    } else {
      on_demand ? serve_on_demand() : serve(config_path);
    }
  });

  app.add_subcommand("stop", "Drain and stop the node")->callback(stop);

  bool as_json = false;
  app.add_subcommand("status", "Show the node's devices and pools")
      ->callback([&] { status(as_json); })
      ->add_flag("--json", as_json, "Print JSON");

  CLI::App* cluster =
      app.add_subcommand("cluster",
                         "Show the nodes of the cluster in AINODE_ADDRESS, or else in the config")
          ->callback([&] { cluster_nodes(config_path, as_json); });
  cluster->add_flag("--json", as_json, "Print JSON");
  add_config(cluster);

  add_model_commands(app);

  std::string job_id;
  CLI::App* job =
      app.add_subcommand("job", "List or cancel the node's jobs")->require_subcommand(1);
  job->add_subcommand("list", "Show the open jobs and the last hundred closed ones")
      ->callback([&] { job_list(as_json); })
      ->add_flag("--json", as_json, "Print JSON");
  job->add_subcommand("cancel", "End a job; its query fails")
      ->callback([&] { job_cancel(job_id); })
      ->add_option("ID", job_id, "As `ainode job list` shows it")
      ->required();

  add_config(app.add_subcommand("config", "Work with the config file")
                 ->require_subcommand(1)
                 ->add_subcommand("check", "Validate the config, and print the settings in force")
                 ->callback([&] { config_check(config_path); }));
  app.footer(kEnvironmentHelp);
  app.get_formatter()->enable_footer_formatting(false);

  if (completes) {
    print_completions(app, {argv + 2, argv + argc}, std::cout);
    return 0;
  }
  if (argc == 1) {
    std::cerr << app.help();
    return kBadUsage;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return std::cout.flush() ? 0 : kFailed;
}

}  // namespace
}  // namespace ainode

int main(int argc, char** argv) {
  try {
    return ainode::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ainode: " << error.what() << '\n';
    return ainode::kFailed;
  }
}

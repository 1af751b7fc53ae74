#include "ainode/node/registry/adapter_source.h"

#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"
#include "ainode/node/registry/lora_merge.h"
#include "ainode/node/registry/source_folder.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

// Where a checkpoint's files can be opened by name. Under add_from that is a private copy, since a
// client could swap one of its own files for a link after the check.
class SafeFolder {
 public:
  SafeFolder(const Sources& sources, const Sources::Addition& addition,
             const CheckpointFolder& folder, const std::vector<std::string>& names,
             const Sources::OnProgress& on_progress)
      : path_(folder.path) {
    if (!folder.is_users || !addition.allowed_folders) return;
    path_ = copy_.emplace(sources.catalogue).folder();
    copy_files(folder.path, names, path_, addition.allowed_folders, addition.id, on_progress);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<Catalogue::Draft> copy_;
};

}  // namespace

std::string merge_adapter(const Sources& sources, const Sources::Addition& addition,
                          const CheckpointFolder& adapter, const std::string& to,
                          const Sources::OnProgress& on_progress) {
  const SafeFolder adapter_folder(sources, addition, adapter, adapter_files(), on_progress);
  const LoraConfig config(
      read_file(formatted("{}/{}", adapter_folder.path(), kAdapterConfigFile), kMostConfigBytes),
      formatted("{}/{}", addition.source, kAdapterConfigFile));

  const CheckpointFolder base = find_base_model(sources, addition, config, on_progress);
  const std::vector<std::string> base_files = model_files_in(base.path);
  // Before any copy, so that errors name the user's own files.
  read_checked_model_spec(base.path);
  const SafeFolder base_folder(sources, addition, base, base_files, on_progress);
  copy_files(base_folder.path(), {std::string(kConfigFile)}, to, std::nullopt, addition.id,
             [](const auto& /*progress*/) {});

  const std::shared_ptr<const ModelSpec> spec = read_model_spec(to);
  const std::string& base_name = addition.base.empty() ? config.base_name() : addition.base;
  Progress progress{"merging the adapter into " + printable(shorten(base_name, 80)), 0,
                    spec->weight_bytes()};
  LoraMerge(config, adapter_folder.path(), *spec, base_folder.path())
      .write(formatted("{}/{}", to, kWeightsFile), [&](int64_t bytes) {
        progress.done_bytes = bytes;
        on_progress(progress);
      });
  // The merged weights are bound by both.
  std::vector<std::string> licences = {base.licence};
  if (adapter.licence != base.licence) licences.push_back(adapter.licence);
  std::erase(licences, "");
  return join(licences, " AND ");
}

}  // namespace ainode

#include "ainode/node/registry/entry.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/config_json.h"

namespace ainode {
namespace {

constexpr int64_t kFormat = 1;
constexpr int64_t kMostBytes = int64_t{1} << 50;

ModelTraits parse_traits(const ConfigJson& json) {
  ModelTraits traits{.family = json.text("family"),
                     .context_limit = json.integer("max_context", 1, INT64_MAX),
                     .takes_covariates = json.boolean("covariates"),
                     .weight_bytes = json.integer("weight_bytes", 0, kMostBytes)};
  for (const Output output : {Output::kQuantiles, Output::kPoint, Output::kSamples}) {
    traits.output = output;
    if (name_of(output) == json.text("output")) return traits;
  }
  json.reject("output", "quantiles, point or samples");
}

std::vector<ModelFile> parse_files(const ConfigJson& json) {
  std::vector<ModelFile> files;
  for (const std::string& name : json.keys()) {
    const ConfigJson file = json.object(name);
    if (!is_plain_name(name)) json.reject(name, "under a plain file name");
    if (!is_digest(file.text("sha256"), 64)) file.reject("sha256", "64 hexadecimal digits");
    files.push_back({name, file.integer("size_bytes", 0, kMostBytes), file.text("sha256")});
  }
  return files;
}

}  // namespace

ModelTraits ModelTraits::of(const ModelSpec& spec) {
  return {spec.family, spec.output, spec.context_limit, spec.takes_covariates, spec.weight_bytes()};
}

int64_t CatalogueEntry::size_bytes() const {
  int64_t bytes = 0;
  for (const ModelFile& file : files) bytes += file.size_bytes;
  return bytes;
}

bool is_repository_name(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  return parts.size() == 2 && std::ranges::all_of(parts, is_plain_name);
}

bool is_digest(std::string_view text, size_t digits) {
  return text.size() == digits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string format_entry(const CatalogueEntry& entry) {
  nlohmann::ordered_json json = {
      {"format", kFormat},
      {entry.kind == CatalogueEntry::Kind::kHub ? "repository" : "copied_from", entry.origin},
      {"revision", entry.revision},
      {"licence", entry.licence},
      {"family", entry.traits.family},
      {"output", name_of(entry.traits.output)},
      {"max_context", entry.traits.context_limit},
      {"covariates", entry.traits.takes_covariates},
      {"weight_bytes", entry.traits.weight_bytes}};
  for (const ModelFile& file : entry.files) {
    json["files"][file.name] = {{"size_bytes", file.size_bytes}, {"sha256", file.sha256}};
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

CatalogueEntry parse_entry(std::string id, std::string_view text, const std::string& path) {
  const ConfigJson json = ConfigJson::parse(text, path);
  if (const int64_t format = json.integer("format", 1, INT64_MAX); format > kFormat) {
    fail(ErrorCode::kUnavailable,
         "the model '{}' was added by a later version of ainode ({} has format {}); upgrade this "
         "one",
         id, path, format);
  }
  const bool is_on_hub = json.has("repository");
  CatalogueEntry entry{
      .id = std::move(id),
      .kind = is_on_hub ? CatalogueEntry::Kind::kHub : CatalogueEntry::Kind::kStored,
      .origin = json.text(is_on_hub ? "repository" : "copied_from"),
      .revision = json.text("revision"),
      .licence = json.text("licence"),
      .traits = parse_traits(json),
      .files = parse_files(json.object("files"))};
  if (is_on_hub && !is_repository_name(entry.origin)) json.reject("repository", "owner/name");
  if (!is_plain_name(entry.revision)) json.reject("revision", "letters and digits");
  if (entry.files.empty()) json.reject("files", "the model's files");
  return entry;
}

}  // namespace ainode

#include "ainode/node/registry/hub_lookup.h"

#include <algorithm>

#include "ainode/common/base/error.h"
#include "ainode/common/base/table.h"
#include "ainode/common/model_info/checkpoint.h"
#include "ainode/node/registry/sha256.h"
#include "ainode/worker/models/families.h"

namespace ainode {
namespace {

constexpr size_t kLongestLicence = 80;

class Lookup {
 public:
  Lookup(CatalogueEntry& entry, const HubOptions& options, const std::function<void()>& on_tick)
      : entry_(entry), options_(options), on_tick_(on_tick), source_("hf://" + entry.origin) {}

  void run() {
    const std::vector<std::string> listed = read_listing();
    const std::vector<std::string> names =
        has_adapter(listed) ? adapter_files()
                            : model_files(source_, listed, [this](const std::string& name) {
                                return get(file_url(name));
                              });
    for (const std::string& name : names) {
      if (name.ends_with(".safetensors")) {
        entry_.files.push_back(describe_weights(name));
        continue;
      }
      const std::string text = get(file_url(name));
      if (name == kConfigFile)
        entry_.traits = ModelTraits::of(*parse_model_spec(text, formatted("{}/{}", source_, name)));
      entry_.files.push_back({name, std::ssize(text), sha256_of(text)});
    }
  }

 private:
  std::string file_url(const std::string& name) const { return options_.file_url(entry_, name); }

  [[noreturn]] static void fail_request(const HttpRequest& request) {
    const int64_t status = request.status();
    fail(ErrorCode::kUnavailable, "{}",
         status == 401 || status == 403 || status == 404
             ? formatted("it answers {}: it has no such model or revision, or that needs an "
                         "HF_TOKEN or `hf auth login` with access",
                         status)
             : request.failure());
  }

  std::string get(const std::string& url) const {
    std::string text;
    HttpRequest request(options_.target(url), on_tick_);
    const HttpRequest::Outcome outcome = request.get(0, [&](std::string_view data) {
      text += data;
      if (std::ssize(text) > kMostConfigBytes)
        fail_invalid("{} is over {} bytes long", url, kMostConfigBytes);
    });
    if (outcome != HttpRequest::Outcome::kDone) fail_request(request);
    return text;
  }

  // Settles the commit and the licence, and returns the names of the files.
  std::vector<std::string> read_listing() {
    const std::string url = formatted("{}/api/models/{}/revision/{}", options_.endpoint,
                                      entry_.origin, join(split(entry_.revision, '/'), "%2F"));
    const ConfigJson listing = ConfigJson::parse(get(url), url);
    entry_.revision = listing.text("sha");
    if (!is_digest(entry_.revision, 40)) listing.reject("sha", "a commit");
    try {
      entry_.licence =
          printable(shorten(listing.object("cardData").text("license"), kLongestLicence));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a card is free to say anything.
    }
    std::vector<std::string> names;
    for (const ConfigJson& file : listing.objects("siblings"))
      names.push_back(file.text("rfilename"));
    return names;
  }

  // The hub gives the digest as it redirects to the file's store, and a mirror with the file.
  ModelFile describe_weights(const std::string& name) const {
    for (const bool follows : {false, true}) {
      HttpRequest request(options_.target(file_url(name)), on_tick_);
      if (request.head(follows) != HttpRequest::Outcome::kDone) fail_request(request);
      const auto header = [&](const char* linked, const char* plain) {
        return request.header(linked).value_or(request.header(plain).value_or(""));
      };
      std::string digest = header("x-linked-etag", "etag");
      std::erase_if(digest, [](char c) { return c == '"' || c == 'W' || c == '/'; });
      const int64_t bytes = parse_integer(header("x-linked-size", "content-length")).value_or(0);
      if (is_digest(digest, 64) && bytes > 0 && bytes < int64_t{1} << 40)
        return {name, bytes, digest};
    }
    fail_invalid(
        "the hub gives no SHA-256 for {} of {}; download the model yourself, and add its folder",
        name, source_);
  }

  CatalogueEntry& entry_;
  const HubOptions& options_;
  const std::function<void()>& on_tick_;
  const std::string source_;
};

// False if the cache has no copy.
bool pin_from_cache(CatalogueEntry& entry, const HubOptions& options) {
  const std::string repository = options.repository_folder(entry);
  const std::string ref = formatted("{}/refs/{}", repository, entry.revision);
  const std::string commit = file_size(ref) ? std::string(trim(read_file(ref))) : entry.revision;
  const std::string snapshot = formatted("{}/snapshots/{}", repository, commit);
  if (!is_digest(commit, 40)) return false;
  std::vector<std::string> names;
  try {
    names = has_adapter(files_in(snapshot)) ? adapter_files() : model_files_in(snapshot);
  } catch (const Error&) {
    return false;  // It was never downloaded, or its download was cut short.
  }
  entry.revision = commit;
  if (entry.licence.empty()) entry.licence = read_licence(snapshot);
  for (const std::string& name : names) {
    entry.files.push_back(describe_file(formatted("{}/{}", snapshot, name)));
  }
  if (!is_adapter(entry)) entry.traits = ModelTraits::of(*read_model_spec(snapshot));
  return true;
}

}  // namespace

CatalogueEntry parse_hub_source(const std::string& id, std::string_view source) {
  std::string_view rest = source;
  const bool has_scheme = take_prefix(rest, {kHubScheme});
  const size_t at = rest.find('@');
  const CatalogueEntry entry{
      .id = id,
      .origin = std::string(rest.substr(0, at)),
      .revision = at == std::string_view::npos ? "main" : std::string(rest.substr(at + 1))};
  if (!has_scheme || !is_repository_name(entry.origin) ||
      !std::ranges::all_of(split(entry.revision, '/'), is_plain_name)) {
    fail_invalid("'{}' is not hf://owner/name or hf://owner/name@revision", shorten(source, 200));
  }
  return entry;
}

bool is_adapter(const CatalogueEntry& entry) {
  return std::ranges::count(entry.files, kAdapterConfigFile, &ModelFile::name) > 0;
}

CatalogueEntry pin_on_hub(CatalogueEntry entry, const HubOptions& options,
                          const std::function<void()>& on_tick) {
  try {
    if (options.offline) fail(ErrorCode::kUnavailable, "HF_HUB_OFFLINE is set");
    CatalogueEntry pinned = entry;
    Lookup(pinned, options, on_tick).run();
    return pinned;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    if (pin_from_cache(entry, options)) return entry;
    options.fail_download(entry, error.what());
  }
}

std::string read_licence(const std::string& folder) {
  const std::string path = folder + "/README.md";
  if (file_size(path).value_or(INT64_MAX) > kMostConfigBytes) return "";
  const std::string card = read_file(path, kMostConfigBytes);
  if (!card.starts_with("---")) return "";
  for (std::string_view line : split(std::string_view(card).substr(0, card.find("\n---")), '\n')) {
    if (take_prefix(line, {"license:"})) return printable(shorten(trim(line), kLongestLicence));
  }
  return "";
}

}  // namespace ainode

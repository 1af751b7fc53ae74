#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "ainode/node/registry/entry.h"

// Digests are in lower-case hexadecimal.
namespace ainode {

std::string sha256_of(std::string_view bytes);
// The file's name, size and digest. After `stop` it throws an Error of kCancelled.
ModelFile describe_file(const std::string& path, const std::stop_token& stop = {});
// One digest for a whole model: that of its files' digests, in order.
std::string digest_of(const std::vector<ModelFile>& files);

// Whether the file at `path` has that size, and for `holds` that digest too.
bool has_size(const std::string& path, const ModelFile& file);
bool holds(const std::string& path, const ModelFile& file);

// The path of the first of `files` that is not in `folder`, where `matches` is has_size or holds.
std::optional<std::string> first_mismatch(const std::string& folder,
                                          const std::vector<ModelFile>& files,
                                          decltype(&holds) matches);

}  // namespace ainode

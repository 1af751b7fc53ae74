#pragma once

#include <string>
#include <string_view>

#include "ainode/registry/entry.h"

// Digests are in lower-case hexadecimal.
namespace ainode {

std::string sha256_of(std::string_view bytes);
// Its name, size and digest.
ModelFile describe_file(const std::string& path);
// Whether the file at `path` has that size and digest.
bool holds(const std::string& path, const ModelFile& file);

}  // namespace ainode

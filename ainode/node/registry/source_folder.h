#pragma once

#include <string>
#include <vector>

#include "ainode/node/registry/sources.h"

// Reading a checkpoint from a folder that a user names, within the limits of add_from.
namespace ainode {

// Links are followed first. The answer is the same whether or not the path exists.
bool is_allowed(const std::string& path, const Sources::Folders& allowed);

// Throws an Error unless it is a folder, and it and its checkpoint's files are allowed.
void require_source_folder(const std::string& folder, const Sources::Folders& allowed);

// Copies the named files into the folder `to`, and checks each against `allowed` once it is open.
// `id` is the model that they are for.
void copy_files(const std::string& from, const std::vector<std::string>& names,
                const std::string& to, const Sources::Folders& allowed, const std::string& id,
                const Sources::OnProgress& on_progress);

}  // namespace ainode

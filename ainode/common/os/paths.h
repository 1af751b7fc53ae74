#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ainode {

// An environment variable, if it is set and not empty.
std::optional<std::string> environment(const char* name);

// The value of an XDG variable, or `default_under_home` in the user's home folder.
std::string xdg_folder(const char* variable, std::string_view default_under_home);

// The absolute path of `name` in $AINODE_HOME, where the user's own node keeps its state.
std::string in_ainode_home(std::string_view name);

// The absolute path of a file of this installation, such as "bin/ainode". It is found from the
// running program or plugin, which lies one folder below the installation's top.
std::string installed_file(std::string_view relative_path);

// The certificate authorities of the environment or the system, which the toolchain's libraries
// would ignore. Empty if there are none.
std::string trusted_authorities_file();

std::string absolute_path(const std::string& path);

}  // namespace ainode

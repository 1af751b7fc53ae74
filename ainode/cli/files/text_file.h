#pragma once

#include <optional>
#include <string>

#include "ainode/common/os/file.h"

namespace ainode {

// A file that can be read at any offset: the one at `path`, or a copy of a pipe. "-" is stdin.
File open_seekable(const std::string& path);

// The first bytes, or all of a shorter file.
std::string head_of(const File& file, int64_t most_bytes);

// A temporary copy in UTF-8, unzipped, with no byte-order mark and with LF for every line end. With
// no `encoding` the text is UTF-16 if it starts so, else UTF-8 if it is valid, else Windows-1252.
File decode_text(const File& file, const std::optional<std::string>& encoding);

// By which other code can open it, though it has no name, and which holds no glob character.
std::string path_of(const File& file);

}  // namespace ainode

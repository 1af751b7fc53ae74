#pragma once

#include <optional>
#include <string>

#include "ainode/common/os/file.h"

namespace ainode {

// A file that can be read at any offset: the one at `path`, or a copy of a pipe. "-" is stdin.
File open_seekable(const std::string& path);

// The first bytes, or all of a shorter file.
std::string head_of(const File& file, int64_t most_bytes);

// A temporary copy in UTF-8, unzipped, with no byte-order mark and with LF for every line end. The
// default encoding is UTF-8, or UTF-16 after its byte-order mark. Throws an Error that gives the
// first line which is not valid in the encoding.
File decode_text(const File& file, const std::optional<std::string>& given_encoding);

// A path by which other code can open the file, even if it has no name. It has no glob character.
std::string path_of(const File& file);

}  // namespace ainode

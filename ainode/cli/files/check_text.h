#pragma once

#include <string>

#include "ainode/cli/files/check_verdict.h"

// What `ainode model check` prints.
namespace ainode {

std::string check_as_text(const ModelCheck& check, const Verdict& verdict);
std::string check_as_json(const ModelCheck& check, const Verdict& verdict);

}  // namespace ainode

#pragma once

#include <string_view>

// What the commands tell the user on standard error.
namespace ainode {

// Of something guessed, left out or wrong.
void note(std::string_view message);

}  // namespace ainode

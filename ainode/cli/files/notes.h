#pragma once

#include <string_view>

namespace ainode {

// Tells the user, on standard error, about something that was guessed, left out or wrong.
void note(std::string_view message);

}  // namespace ainode

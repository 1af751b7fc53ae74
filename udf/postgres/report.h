#pragma once

#include <postgres.h>

// Raises the bridge's last error, unless `has_succeeded`.
void check(bool has_succeeded);

// A copy with a question mark for each byte that the database's encoding does not allow.
char* in_server_encoding(const char* text, size_t bytes);

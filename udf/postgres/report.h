#pragma once

#include <postgres.h>

// Raises the bridge's last error, unless `has_succeeded`.
void check(bool has_succeeded);

// "; the nearest is 'units'", for the end of a message about a name that is not among `names`.
const char* name_the_nearest(const char* mistyped, const char* const* names, int count);

// A copy with a question mark for each byte that the database's encoding does not allow.
char* in_server_encoding(const char* text, size_t bytes);

#pragma once

// The oldest stable level of the C API, so that one file loads in many releases of DuckDB.
// NOLINTBEGIN(modernize-macro-to-enum): DuckDB's header tests them with #if.
#define DUCKDB_EXTENSION_API_VERSION_MAJOR 1
#define DUCKDB_EXTENSION_API_VERSION_MINOR 2
#define DUCKDB_EXTENSION_API_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
#define DUCKDB_EXTENSION_NAME ainode
#include <duckdb_extension.h>

#include <memory>
#include <string>
#include <type_traits>

DUCKDB_EXTENSION_EXTERN

namespace ainode::duck {

// TIMESTAMPTZ_NS, which DuckDB has from 2.0 on. The header is of an earlier release.
// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
inline constexpr auto kZonedNanoseconds = static_cast<duckdb_type>(42);

struct DestroyType {
  void operator()(duckdb_logical_type type) const { duckdb_destroy_logical_type(&type); }
};
using Type = std::shared_ptr<std::remove_pointer_t<duckdb_logical_type>>;

inline Type own(duckdb_logical_type type) { return {type, DestroyType()}; }
inline Type type_of(duckdb_type id) { return own(duckdb_create_logical_type(id)); }
inline Type list_of(const Type& item) { return own(duckdb_create_list_type(item.get())); }

// Every callback catches its exceptions and reports this: DuckDB has another C++ runtime.
inline std::string for_user(const std::exception& error) {
  return std::string("ainode: ") + error.what();
}

// Copies and frees text that DuckDB allocated.
inline std::string take_text(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, duckdb_free);
  return text;
}

}  // namespace ainode::duck

#include "udf/postgres/bridge/errors.h"

#include <cctype>

#include "ainode/common/base/error.h"

namespace ainode::postgres {
namespace {

constexpr AinodeError kOutOfMemory = {"53200", "out of memory",
                                      "Filter out the oldest rows of the longest series."};
AinodeError last = kOutOfMemory;

struct Kind {
  const char* sqlstate;
  // For a message that has no remedy of its own.
  const char* hint;
};

Kind kind_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return {"22023", "Correct the call; ainode's docs/sql.md has each function's arguments."};
    case ErrorCode::kUnknownModel:
      return {"42704", "SELECT id FROM ainode.models() lists the models."};
    case ErrorCode::kBadSeries:
      return {"22000", "Leave that series out, or try on_error => 'fallback'."};
    case ErrorCode::kUnknownJob:
    case ErrorCode::kUnavailable:
      return {"08001", "Run the query again once `ainode status` shows the node as well."};
    case ErrorCode::kResourceExhausted:
      return {"53000", "Run the query again later, or raise the node's limits."};
    case ErrorCode::kDeadlineExceeded:
      return {"57014", "Raise the argument timeout, or the setting ainode.timeout."};
    case ErrorCode::kCancelled:
      return {"57014", "The job was cancelled on the node. Run the query again."};
    case ErrorCode::kUnauthenticated:
      return {"28000", "Name a file in ainode.token_file that holds a token of the node's [auth]."};
    case ErrorCode::kPermissionDenied:
      return {"42501", "Name a file in ainode.token_file that holds the node's admin_token."};
    case ErrorCode::kInternal:
      break;
  }
  return {"XX000", "The node's log may say more."};
}

// Other clients are set up through the environment.
std::string with_setting_names(std::string text) {
  for (const std::string_view variable :
       {"AINODE_TOKEN", "AINODE_CA_FILE", "AINODE_NODE_USER", "AINODE_ETCD_USER",
        "AINODE_ETCD_PASSWORD", "AINODE_ETCD_CA_FILE", "AINODE_ETCD_CERTIFICATE",
        "AINODE_ETCD_KEY"}) {
    if (const size_t at = text.find(variable); at != std::string::npos) {
      const std::string setting =
          formatted("ainode.{}", lower_case(variable.substr(variable.find('_') + 1)));
      // Every role can read a secret that is set in the usual way.
      const bool is_secret = variable.ends_with("TOKEN") || variable.ends_with("PASSWORD");
      text.replace(at, variable.size(),
                   is_secret ? formatted("the content of the file in {}_file", setting) : setting);
    }
  }
  return text;
}

// Where the cause ends and the remedy begins. A name in quotes may hold a semicolon too.
size_t find_remedy(std::string_view text) {
  size_t remedy = std::string_view::npos;
  bool is_in_name = false;
  for (size_t i = 0; i + 2 < text.size(); ++i) {
    // An apostrophe within a word, or after one, opens no name.
    if (text[i] == '\'') {
      is_in_name = is_in_name ? std::isalnum(static_cast<unsigned char>(text[i + 1])) != 0
                              : i == 0 || text[i - 1] == ' ';
    }
    if (!is_in_name && text.substr(i).starts_with("; ")) remedy = i;
  }
  return remedy;
}

void remember(const Error& error) {
  static std::string message;
  static std::string hint;
  const Kind kind = kind_of(error.code());
  message = with_setting_names(error.what());
  hint = kind.hint;
  if (const size_t at = find_remedy(message); at != std::string::npos) {
    hint = message.substr(at + 2) + ".";
    hint[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(hint[0])));
    message.resize(at);
  }
  last = {kind.sqlstate, message.c_str(), hint.c_str()};
}

}  // namespace

void remember_exception() noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      last = kOutOfMemory;
    } catch (const std::exception& failure) {
      remember(as_error(failure));
    }
  } catch (...) {
    // Wording the error takes memory too.
    last = kOutOfMemory;
  }
}

AinodeError last_error() { return last; }

}  // namespace ainode::postgres

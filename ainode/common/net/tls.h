#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ainode/common/base/error.h"

struct ssl_ctx_st;
struct ssl_st;

// TLS 1.2 or later. Failures throw an Error.
namespace ainode {

// A failed handshake or record. The message advises a client of a node; a client of another server,
// such as etcd, writes its own from `cause`.
class TlsFailure : public Error {
 public:
  TlsFailure(const std::string& message, const std::string& cause)
      : Error(ErrorCode::kUnauthenticated, message), cause_(code(), cause) {}
  const char* cause() const { return cause_.what(); }

 private:
  Error cause_;
};

// One connection's encryption. It touches no socket: bytes go in and bytes come out.
class TlsSession {
 public:
  void take_from_peer(std::string_view bytes);
  // Returns how many bytes it wrote; 0 if it needs more from the peer.
  size_t decrypt(std::span<char> out);
  // Empties `plain` once the handshake is done. Appends all that is due to the peer to `wire`.
  void encrypt(std::string& plain, std::string& wire);

 private:
  friend class TlsContext;
  explicit TlsSession(ssl_ctx_st* context);
  void check(int result) const;

  std::shared_ptr<ssl_st> ssl_;
};

// A server's or a client's certificates, from which it makes a TlsSession for each connection.
class TlsContext {
 public:
  // Both are PEM files.
  static TlsContext for_server(const std::string& certificate, const std::string& key);
  // Trusts the authorities in that PEM file, which the user names in `setting`.
  static TlsContext for_client(const std::string& authorities, std::string_view setting);
  // Shows that certificate to a peer that asks.
  void present(const std::string& certificate, const std::string& key);

  TlsSession accept() const;
  // The peer's certificate must name `host`.
  TlsSession connect(const std::string& host) const;

 private:
  TlsContext();

  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace ainode

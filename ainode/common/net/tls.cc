// OpenSSL is found at run time: a plugin must use the copy that its host has loaded, and must load
// in a host that has none.

#include "ainode/common/net/tls.h"

#include <dlfcn.h>
#include <link.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/net/stream.h"
#include "ainode/common/os/file.h"

#define AINODE_SSL(function) openssl<decltype(function)>(#function)

namespace ainode {
namespace {

void* load_openssl() {
  // libssl must be of the same release as a libcrypto that is already there.
  link_map* crypto = nullptr;
  if (void* loaded = dlopen("libcrypto.so.3", RTLD_NOW | RTLD_NOLOAD);
      loaded != nullptr && dlinfo(loaded, RTLD_DI_LINKMAP, static_cast<void*>(&crypto)) == 0) {
    const std::string beside = parent_folder(crypto->l_name) + "/libssl.so.3";
    if (void* library = dlopen(beside.c_str(), RTLD_NOW)) return library;
  }
  return dlopen("libssl.so.3", RTLD_NOW);
}

template <typename Function>
Function* openssl(const char* name) {
  static void* const library = load_openssl();
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) fail_invalid("TLS needs OpenSSL 3 (libssl.so.3); install it");
  return reinterpret_cast<Function*>(function);
}

std::string take_reason() {
  const auto code = AINODE_SSL(ERR_get_error)();
  AINODE_SSL(ERR_clear_error)();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = AINODE_SSL(ERR_reason_error_string)(code);
  return reason == nullptr ? "the peer closed the connection" : reason;
}

}  // namespace

TlsContext::TlsContext()
    : context_(AINODE_SSL(SSL_CTX_new)(AINODE_SSL(TLS_method)()), AINODE_SSL(SSL_CTX_free)) {
  if (!context_) fail(ErrorCode::kInternal, "cannot set up TLS: {}", take_reason());
  AINODE_SSL(SSL_CTX_ctrl)(context_.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
}

TlsContext TlsContext::for_server(const std::string& certificate, const std::string& key) {
  TlsContext tls;
  tls.present(certificate, key);
  return tls;
}

void TlsContext::present(const std::string& certificate, const std::string& key) {
  auto* const context = context_.get();
  // An encrypted key must fail, not ask on the terminal.
  AINODE_SSL(SSL_CTX_set_default_passwd_cb)(context, [](char*, int, int, void*) { return 0; });
  if (AINODE_SSL(SSL_CTX_use_certificate_chain_file)(context, certificate.c_str()) != 1) {
    fail_invalid("cannot use the certificate {} ({}); give a PEM file", certificate, take_reason());
  }
  if (AINODE_SSL(SSL_CTX_use_PrivateKey_file)(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      AINODE_SSL(SSL_CTX_check_private_key)(context) != 1) {
    fail_invalid(
        "cannot use the key {} ({}); give the certificate's own, as a PEM file with no password",
        key, take_reason());
  }
}

TlsContext TlsContext::for_client(const std::string& authorities, std::string_view setting) {
  TlsContext tls;
  auto* const context = tls.context_.get();
  AINODE_SSL(SSL_CTX_set_verify)(context, SSL_VERIFY_PEER, nullptr);
  if (AINODE_SSL(SSL_CTX_load_verify_locations)(context, authorities.c_str(), nullptr) != 1) {
    fail_invalid("cannot read certificate authorities from '{}' ({}); set {} to a PEM file",
                 authorities, take_reason(), setting);
  }
  return tls;
}

TlsSession TlsContext::accept() const {
  TlsSession session(context_.get());
  AINODE_SSL(SSL_set_accept_state)(session.ssl_.get());
  return session;
}

TlsSession TlsContext::connect(const std::string& host) const {
  TlsSession session(context_.get());
  auto* const ssl = session.ssl_.get();
  AINODE_SSL(SSL_set_connect_state)(ssl);
  auto* const checks = AINODE_SSL(SSL_get0_param)(ssl);
  if (AINODE_SSL(X509_VERIFY_PARAM_set1_ip_asc)(checks, host.c_str()) == 1) return session;
  if (AINODE_SSL(X509_VERIFY_PARAM_set1_host)(checks, host.data(), host.size()) != 1) {
    fail_invalid("'{}' is not a host name", host);
  }
  AINODE_SSL(SSL_ctrl)(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                       const_cast<char*>(host.c_str()));
  return session;
}

TlsSession::TlsSession(SSL_CTX* context)
    : ssl_(AINODE_SSL(SSL_new)(context), AINODE_SSL(SSL_free)) {
  if (!ssl_) fail(ErrorCode::kInternal, "cannot set up TLS: {}", take_reason());
  const auto buffer = [] { return AINODE_SSL(BIO_new)(AINODE_SSL(BIO_s_mem)()); };
  AINODE_SSL(SSL_set_bio)(ssl_.get(), buffer(), buffer());
}

void TlsSession::check(int result) const {
  if (result > 0) return;
  const int error = AINODE_SSL(SSL_get_error)(ssl_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return;
  if (error == SSL_ERROR_ZERO_RETURN) throw ConnectionLost("it closed the connection");
  const std::string reason = take_reason();
  if (const auto verdict = AINODE_SSL(SSL_get_verify_result)(ssl_.get()); verdict != X509_V_OK) {
    const std::string fault = formatted("certificate is refused ({})",
                                        AINODE_SSL(X509_verify_cert_error_string)(verdict));
    throw TlsFailure(
        formatted(
            "the node's {}; use a host name that it has, and set AINODE_CA_FILE to its authority",
            fault),
        "its " + fault);
  }
  throw TlsFailure(
      formatted("TLS failed ({}); a tls:// address needs a node with [tls] in its config", reason),
      reason);
}

void TlsSession::take_from_peer(std::string_view bytes) {
  AINODE_SSL(BIO_write)(AINODE_SSL(SSL_get_rbio)(ssl_.get()), bytes.data(),
                        static_cast<int>(bytes.size()));
}

size_t TlsSession::decrypt(std::span<char> out) {
  AINODE_SSL(ERR_clear_error)();
  size_t bytes = 0;
  check(AINODE_SSL(SSL_read_ex)(ssl_.get(), out.data(), out.size(), &bytes));
  return bytes;
}

void TlsSession::encrypt(std::string& plain, std::string& wire) {
  if (!plain.empty() && AINODE_SSL(SSL_is_init_finished)(ssl_.get()) == 1) {
    size_t bytes = 0;
    check(AINODE_SSL(SSL_write_ex)(ssl_.get(), plain.data(), plain.size(), &bytes));
    plain = plain.substr(bytes);
  }
  auto* const outgoing = AINODE_SSL(SSL_get_wbio)(ssl_.get());
  const size_t before = wire.size();
  const size_t due = AINODE_SSL(BIO_ctrl_pending)(outgoing);
  wire.resize(before + due);
  if (due > 0) AINODE_SSL(BIO_read)(outgoing, wire.data() + before, static_cast<int>(due));
}

}  // namespace ainode

ainode_library(net
  SOURCES acceptor.cc call_room.cc dialer.cc frames.cc link.cc peer.cc socket_address.cc stream.cc tls.cc)
# Only OpenSSL's headers; tls.cc says why.
target_include_directories(ainode_net SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})

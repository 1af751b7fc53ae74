ainode_library(USES os)
# Only OpenSSL's headers; tls.cc says why.
target_include_directories(ainode_net SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})

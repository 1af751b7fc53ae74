# Boost.Beast is slow to compile, so an edit of another file should not compile it again.
ainode_library(USES os APART http.cc PRIVATE external::boost)
# Only OpenSSL's headers; tls.cc says why.
target_include_directories(ainode_net SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})

ainode_library(registry
  SOURCES catalogue.cc download.cc hub_cache.cc registry.cc sha256.cc
  USES spec
  PRIVATE CURL::libcurl OpenSSL::Crypto)

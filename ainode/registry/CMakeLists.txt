ainode_library(registry
  SOURCES built_in.cc catalogue.cc checked_files.cc download.cc entry.cc http.cc hub_cache.cc
          hub_lookup.cc model_info.cc registry.cc sha256.cc sources.cc
  USES spec
  PRIVATE CURL::libcurl OpenSSL::Crypto external::json)

ainode_library(USES families PRIVATE CURL::libcurl OpenSSL::Crypto external::json)

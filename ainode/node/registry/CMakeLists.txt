ainode_library(USES intermittent families PRIVATE CURL::libcurl OpenSSL::Crypto external::json)

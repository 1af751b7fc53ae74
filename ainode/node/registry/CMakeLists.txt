ainode_library(USES model_info PRIVATE CURL::libcurl OpenSSL::Crypto external::json)

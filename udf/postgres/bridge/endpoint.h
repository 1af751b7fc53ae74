#pragma once

#include "ainode/client/endpoint.h"
#include "ainode/common/os/paths.h"
#include "udf/postgres/bridge/bridge.h"

namespace ainode::postgres {

// Never a node of the user's own: a backend must not start programs.
inline Endpoint endpoint_of(const AinodeSettings& settings) {
  const auto& etcd = settings.etcd;
  Endpoint endpoint = Endpoint::at(
      settings.address, {etcd.user, etcd.password, etcd.ca_file, etcd.certificate, etcd.key});
  endpoint.node_user = settings.node_user;
  endpoint.token = trim(settings.token);
  endpoint.ca_file = *settings.ca_file != '\0' ? settings.ca_file : trusted_authorities_file();
  endpoint.remedy = "start it with `ainode serve`, or set ainode.address to where it listens";
  endpoint.is_interrupted = settings.is_interrupted;
  return endpoint;
}

}  // namespace ainode::postgres

#include "ainode/node/config/cluster_section.h"

namespace ainode {
namespace {

cluster::EtcdAccess read_access(const ConfigTable& table, bool uses_tls) {
  cluster::EtcdAccess access{table.text("user").value_or(""), table.secret("password").value_or(""),
                             table.path("ca_file"), table.path("certificate"), table.path("key")};
  if (access.user.empty() != access.password.empty())
    table.reject("user", "a login needs both user and password");
  if (access.certificate.empty() != access.key.empty()) {
    table.reject("certificate", "certificate and key go together, as PEM files");
  }
  if (!uses_tls && !(access.ca_file.empty() && access.certificate.empty())) {
    table.reject("etcd", R"(ca_file and certificate are for TLS; write etcd = "tls://host:port")");
  }
  table.parsed("ca_file", [&](const std::string&) {
    return TlsContext::for_client(access.ca_file, "ca_file");
  });
  table.parsed("certificate", [&](const std::string&) {
    return TlsContext::for_server(access.certificate, access.key);
  });
  return access;
}

Address read_advertised(const ConfigTable& table, const Config& config) {
  if (config.listen.is_unix())
    table.reject("etcd", "a node of a cluster needs a listen address of host:port");
  Address address = table.parsed("advertise", Address::parse).value_or(config.listen);
  if (address.is_unix() || address.uses_tls) {
    table.reject("advertise", "write advertise as host:port; [tls] is what turns TLS on");
  }
  if (address.host == "0.0.0.0" || address.host == "::") {
    table.reject("advertise",
                 formatted("no client can reach {}; set advertise to this machine's host:port",
                           address.to_string()));
  }
  address.uses_tls = config.tls.context.has_value();
  return address;
}

ConfigTable cluster_table(const ConfigTable& file) {
  return file.table("cluster", {"etcd", "name", "advertise", "lease_seconds", "user", "password",
                                "ca_file", "certificate", "key"});
}

}  // namespace

std::optional<cluster::Options> read_cluster_options(const ConfigTable& file) {
  if (!file.has("cluster")) return std::nullopt;
  const ConfigTable table = cluster_table(file);
  const auto members = table.parsed("etcd", cluster::Options::parse_members);
  if (!members) table.reject("etcd", R"([cluster] needs etcd, as in etcd = "127.0.0.1:2379")");
  return cluster::Options{
      members.value(),
      table.parsed("name", cluster::Options::parse_name).value_or(cluster::Options().name),
      read_access(table, members->front().uses_tls), /*is_from_config=*/true};
}

void read_cluster(const ConfigTable& file, Config& config) {
  const std::optional<cluster::Options> options = read_cluster_options(file);
  if (!options) return;
  const ConfigTable table = cluster_table(file);
  cluster::Membership& membership = config.cluster.emplace();
  membership.cluster = *options;
  membership.advertise = read_advertised(table, config);
  if (membership.advertise.is_local() && !options->members.front().is_local() &&
      !table.has("advertise")) {
    table.reject(
        "etcd",
        formatted(
            "etcd is not on loopback, but no other machine can reach {}; set listen under [node] "
            "to this machine's host:port, or advertise if all clients are on this machine",
            config.listen.to_string()));
  }
  membership.lease_seconds =
      table.integer("lease_seconds", 2, 3600).value_or(membership.lease_seconds);
}

}  // namespace ainode

#include "ainode/service/server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/server/TThreadedServer.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TServerSocket.h>
#include <thrift/transport/TSocket.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <thread>

#include "ainode/base/log.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

namespace thrift = apache::thrift;
using thrift::transport::TFramedTransport;
using thrift::transport::TTransport;

// A client that takes no byte of its reply for this long loses its connection.
constexpr int kSendTimeoutMs = 10'000;
// Thrift sizes a list from its header, before it has read one item.
constexpr int32_t kMostListItems = 1 << 20;

// A socket that listens before its server's thread starts, so that failures reach the caller.
class EarlySocket final : public thrift::transport::TServerSocket {
 public:
  using TServerSocket::TServerSocket;

  void listen() override {
    if (!std::exchange(is_listening_, true)) TServerSocket::listen();
  }

 protected:
  std::shared_ptr<TTransport> acceptImpl() override {
    // The server stops for good at an error, but a lack of descriptors passes.
    while (true) {
      try {
        return TServerSocket::acceptImpl();
      } catch (const thrift::transport::TTransportException& error) {
        if (error.getType() != thrift::transport::TTransportException::UNKNOWN) throw;
        std::this_thread::sleep_for(Milliseconds(100));
      }
    }
  }

 private:
  bool is_listening_ = false;
};

class FramedFactory final : public thrift::transport::TTransportFactory {
 public:
  std::shared_ptr<TTransport> getTransport(std::shared_ptr<TTransport> socket) override {
    constexpr uint32_t kFirstBufferBytes = 4 * kKiB;
    constexpr uint32_t kKeptBufferBytes = kMiB;
    auto framed = std::make_shared<TFramedTransport>(socket, kFirstBufferBytes, kKeptBufferBytes);
    framed->setMaxFrameSize(api::g_ainode_constants.MAX_FRAME_BYTES);
    return framed;
  }
};

class ProcessorFactory final : public thrift::TProcessorFactory {
 public:
  explicit ProcessorFactory(Services services) : services_(std::move(services)) {}

  std::shared_ptr<thrift::TProcessor> getProcessor(const thrift::TConnectionInfo& client) override {
    auto& socket = dynamic_cast<thrift::transport::TSocket&>(*client.transport);
    return make_processor(services_, socket.getSocketFD());
  }

 private:
  Services services_;
};

std::shared_ptr<EarlySocket> listen_on(const Address& address) {
  const ShortSocketPath path(address.socket_path);
  auto socket = address.is_unix() ? std::make_shared<EarlySocket>(path.get())
                                  : std::make_shared<EarlySocket>(address.host, address.port);
  socket->setSendTimeout(kSendTimeoutMs);
  if (address.is_own_node()) {
    socket->setListenCallback([&](int) { chmod(path.get().c_str(), S_IRUSR | S_IWUSR); });
  }
  try {
    socket->listen();
  } catch (const thrift::TException& error) {
    fail(ErrorCode::kUnavailable, "cannot listen on ", address.to_string(), " (", error.what(),
         "); stop what is using it, or change listen under [node]");
  }
  socket->setListenCallback({});
  return socket;
}

}  // namespace

class Server::Listener {
 public:
  // `lock` makes a Unix socket's file this node's own.
  Listener(Address address, std::optional<File> lock, const Services& services)
      : address_(std::move(address)),
        lock_(std::move(lock)),
        server_(std::make_shared<ProcessorFactory>(services), listen_on(address_),
                std::make_shared<FramedFactory>(),
                std::make_shared<thrift::protocol::TBinaryProtocolFactory>(
                    api::g_ainode_constants.MAX_FRAME_BYTES, kMostListItems,
                    /*strict_read=*/false, /*strict_write=*/true)),
        thread_([this] { server_.serve(); }) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    // First, so that whoever sees a connection close can start the next node at once.
    if (lock_) unlink(address_.socket_path.c_str());
    lock_.reset();
    server_.stop();
    thread_.join();
  }

 private:
  Address address_;
  std::optional<File> lock_;
  thrift::server::TThreadedServer server_;
  std::thread thread_;
};

Server::Server(Services services) : services_(std::move(services)) {
  thrift::GlobalOutput.setOutputFunction(
      [](const char* line) { AINODE_LOG(WARNING) << "Thrift: " << line; });
}

Server::~Server() = default;

bool Server::listen(const Address& address) {
  std::optional<File> lock;
  if (address.is_unix()) {
    create_folders(parent_folder(address.socket_path));
    if (!lock.emplace(address.socket_path + ".lock", O_RDWR | O_CREAT).try_lock()) return false;
    // Left by a node that was killed.
    std::error_code absent;
    if (std::filesystem::is_socket(address.socket_path, absent))
      unlink(address.socket_path.c_str());
  }
  listeners_.push_back(std::make_unique<Listener>(address, std::move(lock), services_));
  AINODE_LOG(INFO) << "listening on " << address.to_string();
  return true;
}

}  // namespace ainode

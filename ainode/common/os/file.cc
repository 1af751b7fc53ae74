#include "ainode/common/os/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "ainode/common/base/error.h"
#include "ainode/common/os/paths.h"

namespace ainode {

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd replaced(std::exchange(fd_, std::exchange(other.fd_, -1)));
  return *this;
}

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

File::File(std::string path, int flags, mode_t mode)
    : path_(std::move(path)), fd_(open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (!fd_) fail_errno(formatted("cannot open {}", path_));
}

File File::temporary() {
  const std::string folder = environment("TMPDIR").value_or("/tmp");
  std::string path = folder + "/ainode-XXXXXX";
  Fd fd(mkostemp(path.data(), O_CLOEXEC));
  if (!fd) fail_errno(formatted("cannot create a temporary file in {} (TMPDIR moves it)", folder));
  unlink(path.c_str());
  return {formatted("a temporary file in {} (TMPDIR moves it)", folder), std::move(fd)};
}

int64_t File::size() const {
  struct stat status{};
  if (fstat(fd(), &status) != 0) fail_errno(formatted("cannot examine {}", path_));
  return status.st_size;
}

void File::read_at(int64_t offset, void* out, size_t bytes) const {
  auto* next = static_cast<char*>(out);
  while (bytes > 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(fd(), next, bytes, offset));
    if (count < 0) fail_errno(formatted("cannot read {}", path_));
    if (count == 0) fail_invalid("{} is cut short at {} bytes", path_, offset);
    next += count;
    offset += count;
    bytes -= count;
  }
}

void File::write_at(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(fd(), bytes.data(), bytes.size(), offset));
    if (count < 0) fail_errno(formatted("cannot write {}", path_));
    offset += count;
    bytes.remove_prefix(count);
  }
}

void File::truncate() const {
  if (ftruncate(fd(), 0) != 0) fail_errno(formatted("cannot empty {}", path_));
}

void File::sync() const {
  if (fsync(fd()) != 0) fail_errno(formatted("cannot write {}", path_));
}

bool File::try_lock() const {
  if (flock(fd(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail_errno(formatted("cannot lock {}", path_));
  return false;
}

std::string read_file(const std::string& path, size_t max_bytes) {
  const File file(path, O_RDONLY);
  std::string content;
  std::array<char, 4096> buffer{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.fd(), buffer.data(), buffer.size()))) {
    if (count < 0) fail_errno(formatted("cannot read {}", path));
    content.append(buffer.data(), count);
    if (content.size() > max_bytes) fail_invalid("{} is over {} bytes long", path, max_bytes);
  }
  return content;
}

std::string read_if_present(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? std::string(trim(read_file(path))) : std::string();
}

std::optional<int64_t> file_size(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string part = path + ".part";
  const File file(part, O_WRONLY | O_CREAT | O_TRUNC);
  file.write_at(0, content);
  file.sync();
  if (std::rename(part.c_str(), path.c_str()) != 0) fail_errno(formatted("cannot write {}", path));
  File(parent_folder(path), O_RDONLY | O_DIRECTORY).sync();
}

void create_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail(ErrorCode::kUnavailable, "cannot create the folder {}: {}", path, error.message());
}

void create_private_folder(const std::string& path) {
  create_folders(parent_folder(path));
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    fail_errno(formatted("cannot create the folder {}", path));
}

std::string parent_folder(const std::string& path) {
  const std::string parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

}  // namespace ainode

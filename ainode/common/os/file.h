#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ainode {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

inline constexpr mode_t kPrivateFileMode = 0600;

// An open file. Failures throw an Error that names it.
class File {
 public:
  // `flags` and `mode` are open(2)'s. The file is closed in child processes.
  File(std::string path, int flags, mode_t mode = 0666);
  // A file in $TMPDIR that has no name, so nothing is left behind.
  static File temporary();

  int fd() const { return fd_.get(); }
  int64_t size() const;
  // Reads exactly `bytes`.
  void read_at(int64_t offset, void* out, size_t bytes) const;
  void write_at(int64_t offset, std::string_view bytes) const;
  void truncate() const;
  void sync() const;
  // Takes an exclusive lock, held until the file is closed. False if another holds it.
  bool try_lock() const;

 private:
  File(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  Fd fd_;
};

// Also reads files that have no size, as under /proc. Throws for one over `max_bytes`.
std::string read_file(const std::string& path, size_t max_bytes = size_t{1} << 20);

// The file's text, trimmed. Empty if the file is absent or may not be read.
std::string read_if_present(const std::string& path);

// The size of the regular file at `path`, following links, if there is one.
std::optional<int64_t> file_size(const std::string& path);

// Replaces the file atomically: after a crash it has either all of `content` or all that it had.
void replace_file(const std::string& path, std::string_view content);

// Creates the folder and its parents.
void create_folders(const std::string& path);

// The same, and if the folder is new, only this user can open it.
void create_private_folder(const std::string& path);

std::string parent_folder(const std::string& path);

}  // namespace ainode

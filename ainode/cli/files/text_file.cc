#include "ainode/cli/files/text_file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

constexpr size_t kBlockBytes = 256 * kKiB;

// Reads a file that may be gzipped.
class Unzipper {
 public:
  explicit Unzipper(const File& file) : stream_(gzopen(path_of(file).c_str(), "rbe"), gzclose) {
    if (!stream_) fail_errno("cannot read the file");
  }

  // Empty at the end.
  std::string next_block() {
    std::string block(kBlockBytes, '\0');
    const int count = gzread(stream_.get(), block.data(), kBlockBytes);
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (count < 0 || status != Z_OK) fail_invalid("the file is damaged or cut short; get it again");
    block.resize(count);
    return block;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
};

// `after_cr` carries over from the block before.
void unify_line_ends(std::string& text, bool& after_cr) {
  auto kept = text.begin();
  for (const char character : text) {
    if (character != '\n' || !after_cr) *kept++ = character == '\r' ? '\n' : character;
    after_cr = character == '\r';
  }
  text.erase(kept, text.end());
}

}  // namespace

File open_seekable(const std::string& path) {
  std::optional<File> named;
  const int fd = path == "-" ? STDIN_FILENO : named.emplace(path, O_RDONLY).fd();
  struct stat status{};
  if (named && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) return std::move(*named);
  File copy = File::temporary();
  std::string block(kBlockBytes, '\0');
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()))) {
    if (count < 0) fail_errno(formatted("cannot read {}", path));
    copy.write_at(copy.size(), std::string_view(block).substr(0, count));
  }
  return copy;
}

std::string head_of(const File& file, int64_t most_bytes) {
  std::string head(std::min(file.size(), most_bytes), '\0');
  file.read_at(0, head.data(), head.size());
  return head;
}

File decode_text(const File& file, const std::optional<std::string>& given_encoding) {
  Unzipper source(file);
  std::string block = source.next_block();
  // iconv reads the byte order from the mark.
  const bool has_utf16_mark = block.starts_with("\xff\xfe") || block.starts_with("\xfe\xff");
  const std::string encoding = given_encoding.value_or(has_utf16_mark ? "UTF-16" : "UTF-8");
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    fail_invalid("unknown --encoding '{}'; give one such as windows-1252 or shift_jis", encoding);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  File decoded = File::temporary();
  std::string pending;
  bool after_cr = false;
  int64_t line = 1;
  for (; !block.empty(); block = source.next_block()) {
    pending += block;
    std::string text(4 * pending.size(), '\0');
    char* in = pending.data();
    char* out = text.data();
    size_t in_left = pending.size();
    size_t out_left = text.size();
    // EINVAL is a character that the next block ends.
    const bool is_valid =
        iconv(opened, &in, &in_left, &out, &out_left) != SIZE_MAX || errno == EINVAL;
    pending.erase(0, pending.size() - in_left);
    text.resize(text.size() - out_left);
    if (decoded.size() == 0 && text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    unify_line_ends(text, after_cr);
    line += std::ranges::count(text, '\n');
    if (!is_valid) break;
    decoded.write_at(decoded.size(), text);
  }
  if (pending.empty()) return decoded;
  fail_invalid(
      "line {} is not {} text; save the file as UTF-8, or name its encoding, such as --encoding "
      "windows-1252 for Excel's CSV in Western Europe and the Americas",
      line, encoding);
}

std::string path_of(const File& file) { return formatted("/proc/self/fd/{}", file.fd()); }

}  // namespace ainode

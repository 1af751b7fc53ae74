// Turns a shared library into a DuckDB extension: append_footer FILE VERSION

#include <fstream>
#include <string>

#ifdef __aarch64__
constexpr const char* kPlatform = "linux_arm64";
#else
constexpr const char* kPlatform = "linux_amd64";
#endif

int main(int argc, char** argv) {
  using namespace std::string_literals;
  constexpr size_t kFieldBytes = 32;
  constexpr size_t kSignatureBytes = 256;
  if (argc != 3) return 2;

  // A WebAssembly section header, which the loader skips.
  std::string footer = "\x00\x93\x04\x10"s + "duckdb_signature" + "\x80\x04";
  // Three unused fields; then the ABI, our version, the C API's, the platform and a magic value.
  for (std::string field :
       {"", "", "", "C_STRUCT", static_cast<const char*>(argv[2]), "v1.2.0", kPlatform, "4"}) {
    field.resize(kFieldBytes);
    footer += field;
  }
  footer.append(kSignatureBytes, '\0');
  std::ofstream file(argv[1], std::ios::binary | std::ios::app);
  return file << footer << std::flush ? 0 : 1;
}

// fuzzer TARGET [libFuzzer's flags] [FOLDER... | FILE...]
#include <tbb/global_control.h>

#include "targets.h"

using FuzzCallback = int (*)(const uint8_t*, size_t);
extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, FuzzCallback callback);

namespace grotto::fuzz {
namespace {

template <void (*kTarget)(std::string_view)>
int callback(const uint8_t* data, size_t size) {
  kTarget(as_text({data, size}));
  return 0;
}

constexpr std::array<std::pair<std::string_view, FuzzCallback>, 9> kTargets{{
    {"base64", callback<base64>},
    {"json_outline", callback<json_outline>},
    {"c1", callback<c1>},
    {"processor_lines", callback<processor_lines>},
    {"post_request", callback<post_request>},
    {"snap_request", callback<snap_request>},
    {"lotus_call", callback<lotus_call>},
    {"lotus_text", callback<lotus_text>},
    {"key_file", callback<key_file>},
}};

}  // namespace
}  // namespace grotto::fuzz

int main(int argc, char** argv) {
  // On one thread, an input always takes the same path.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  for (const auto& [name, callback] : grotto::fuzz::kTargets) {
    if (argc < 2 || name != argv[1]) continue;
    argv[1] = argv[0];
    --argc, ++argv;
    return LLVMFuzzerRunDriver(&argc, &argv, callback);
  }
  fmt::print(stderr, "The first argument must name a target. `./dev fuzz --help` lists them.\n");
  return 2;
}

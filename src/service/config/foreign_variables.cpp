#include "service/config/foreign_variables.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace grotto {

std::vector<std::string> ignored_variables() {
  constexpr const char* kThreads = "synthesis.threads sets the number of threads";
  constexpr const char* kCards = "gpus.devices or CUDA_VISIBLE_DEVICES chooses the cards";
  constexpr std::array<std::pair<const char*, const char*>, 9> kVariables{{
      {"BELLMAN_NO_GPU", "--cpu or `gpus.enabled = false` turns the GPUs off"},
      {"BELLMAN_CPU_UTILIZATION", "a proof runs on one device, and gpus.enabled chooses its kind"},
      {"RAYON_NUM_THREADS", kThreads},
      {"BELLMAN_NUM_CPUS", kThreads},
      {"EC_GPU_NUM_THREADS", kThreads},
      {"BELLMAN_CUSTOM_GPU", kCards},
      {"RUST_GPU_TOOLS_CUSTOM_GPU", kCards},
      {"BELLPERSON_GPUS_PER_LOCK", kCards},
      {"FIL_PROOFS_VERIFY_PRODUCTION_PARAMS", "`grotto params check` checks the files' digests"},
  }};
  std::vector<std::string> lines;
  for (const auto& [name, ours] : kVariables) {
    if (std::getenv(name) != nullptr) lines.push_back(fmt::format("{} is ignored: {}", name, ours));
  }
  return lines;
}

}  // namespace grotto

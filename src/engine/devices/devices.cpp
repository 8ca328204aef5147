#include "engine/devices/devices.h"

#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"

namespace grotto {

Backends open_devices(const DeviceChoice& choice) {
  std::vector<unsigned> all(choice.use_gpus ? cuda::device_count() : 0);
  std::iota(all.begin(), all.end(), 0);
  Backends backends = cuda::make_backends(all, choice.additions);
  if (choice.use_gpus && !choice.cards.empty())
    return pick_cards(std::move(backends), choice.cards);
  if (backends.empty()) backends.push_back(cpu::make_backend());
  return backends;
}

Backends pick_cards(Backends all, std::span<const CardName> names) {
  const std::vector<DeviceInfo> cards = describe(all);
  Backends picked;
  for (const CardName& name : names) {
    const size_t index = name.find_in(cards);
    if (!all[index]) throw bad_input("it names {} twice", cards[index].label());
    picked.push_back(std::move(all[index]));
  }
  return picked;
}

std::vector<DeviceInfo> describe(const Backends& backends) {
  std::vector<DeviceInfo> devices;
  devices.reserve(backends.size());
  for (const auto& backend : backends) devices.push_back(backend->info());
  return devices;
}

}  // namespace grotto

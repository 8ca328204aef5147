#include "engine/key_choice.h"

#include "engine/devices.h"

namespace grotto {
namespace {

// A device that has room for the plain key alone.
std::optional<DeviceInfo> device_left_out(const Circuit& circuit, ProofKind kind,
                                          const Backends& backends,
                                          const EngineSettings& settings) {
  const std::vector<KeyPools> pools = KeyPools::of(describe(backends), settings);
  const auto plain = sizes_on(backends, KeyShape::of(circuit, KeyForm::plain), kind, settings);
  const auto derived = sizes_on(backends, KeyShape::of(circuit, KeyForm::derived), kind, settings);
  for (size_t i = 0; i < backends.size(); ++i) {
    const Footprint& room = pools[i].capacity_for(kind);
    if (fits(plain[i].best, room) && !fits(derived[i].best, room)) return backends[i]->info();
  }
  return std::nullopt;
}

}  // namespace

KeyChoice KeyChoice::make(const Catalog& catalog, const CircuitId& id, const Circuit& circuit,
                          const VerifyingKey& key, const Backends& backends,
                          const EngineSettings& settings) {
  try {
    std::optional<DerivedKeyFile> derived = catalog.open_derived_key(id, circuit, key);
    if (!derived) return {};
    if (const auto device = device_left_out(circuit, id.kind, backends, settings)) {
      throw Error(Cause::unsupported, "{}: it needs more memory than the budget has for {}",
                  derived->path().string(), device->label());
    }
    return {std::move(derived)};
  } catch (const Error& error) {
    return {.warning = fallback_warning(id, error.what())};
  }
}

std::string fallback_warning(const CircuitId& id, std::string_view reason) {
  return fmt::format("{}; the plain {} key is used instead, which is slower", reason, id.name());
}

std::vector<KeySizes> sizes_on(const Backends& backends, const KeyShape& shape, ProofKind kind,
                               const EngineSettings& settings) {
  const std::vector<KeyPools> pools = KeyPools::of(describe(backends), settings);
  std::vector<KeySizes> sizes;
  sizes.reserve(backends.size());
  for (size_t i = 0; i < backends.size(); ++i) {
    sizes.push_back({backends[i]->footprint(shape, pools[i].room_for(kind, settings)),
                     backends[i]->footprint(shape, {.device_bytes = 0})});
  }
  return sizes;
}

}  // namespace grotto

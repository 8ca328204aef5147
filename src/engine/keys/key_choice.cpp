#include "engine/keys/key_choice.h"

#include "engine/keys/circuit_fit.h"

namespace grotto {

KeyChoice KeyChoice::make(const Catalog& catalog, const CircuitId& id, const Circuit& circuit,
                          const VerifyingKey& key, const Backends& backends,
                          const EngineSettings& settings) {
  try {
    std::optional<DerivedKeyFile> derived = catalog.open_derived_key(id, circuit, key);
    if (!derived) return {};
    const auto fit_of = [&](KeyForm form) {
      return CircuitFit::of(id, KeyShape::of(circuit, form), backends, settings).devices;
    };
    const auto with_plain = fit_of(KeyForm::plain);
    const auto with_derived = fit_of(KeyForm::derived);
    for (size_t i = 0; i < backends.size(); ++i) {
      if (with_plain[i].misfit || !with_derived[i].misfit) continue;
      throw Error(Cause::unsupported, "{}: it needs more memory than the budget has for {}",
                  derived->path().string(), backends[i]->info().label());
    }
    return {std::move(derived)};
  } catch (const Error& error) {
    return {.warning = fallback_warning(id, error.what())};
  }
}

std::string fallback_warning(const CircuitId& id, std::string_view reason) {
  return fmt::format("{}; the plain {} key is used instead, which is slower", reason, id.name());
}

}  // namespace grotto

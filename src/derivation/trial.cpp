#include "derivation/trial.h"

#include "derivation/products.h"
#include "derivation/transform.h"
#include "groth16/derived_key_file.h"

namespace grotto::derivation {
namespace {

auto blaming_derived_key(const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw error.cause() == Cause::bad_key ? Error(Cause::bad_derived_key, "{}", error.what())
                                          : error;
  }
}

}  // namespace

bool passes_trial(const Workshop& shop, const std::filesystem::path& path, const Source<Fr>& da0,
                  const Source<Fr>& db0) {
  const DerivedKeyFile derived = blaming_derived_key([&] { return DerivedKeyFile(path); });
  Crew& crew = shop.crew;
  const Circuit& circuit = shop.job.circuit;
  const Domain domain = circuit.domain();
  const auto derivative_of = [&](const Source<Fr>& values) {
    const ScratchFile file = shop.scratch.temporary(domain.size() * sizeof(Fr));
    differentiate(crew, shop.scratch, domain, values, file);
    return file.source<Fr>();
  };
  const auto coefficients_over_n = [&](const Source<Fr>& values) {
    const ScratchFile file = shop.scratch.temporary(domain.size() * sizeof(Fr));
    transform_scalars(crew, shop.scratch,
                      {domain, Direction::inverse, values, {}, Fr(domain.size()).inverse()}, file);
    return file.source<Fr>();
  };
  const auto bases = [&](DerivedSection section) -> Source<Base> {
    return [&derived, section](size_t first, std::span<Base> into) {
      blaming_derived_key([&] { derived.read_points(section, first, into); });
    };
  };

  const Source<Fr> w = [&](size_t first, std::span<Fr> into) {
    for (size_t i = 0; i < into.size(); ++i) into[i] = shop.job.trial.value(circuit, first + i);
  };
  const Source<Fr> a = side_of(circuit, shop.job.trial, Side::a);
  const Source<Fr> b = side_of(circuit, shop.job.trial, Side::b);
  const Source<Fr> da = derivative_of(a);
  const Source<Fr> db = derivative_of(b);

  // Σ (x ∘ Dy + y ∘ Dx) · G + w · L* + K
  const Witness reference = blaming_derived_key([&] { return derived.reference(circuit); });
  const Source<Fr> x = a - side_of(circuit, reference, Side::a);
  const Source<Fr> y = b - side_of(circuit, reference, Side::b);
  const Point<G1> by_derived_key =
      inner_product(crew, circuit.row_count, x * (db - db0) + y * (da - da0),
                    bases(DerivedSection::g)) +
      inner_product(crew, circuit.variable_count(), w, bases(DerivedSection::l)) +
      derived.constant();

  // h · H + w · L, where n·h has the values a ∘ Db + b ∘ Da - Dc.
  const Source<Fr> h =
      coefficients_over_n(a * db + b * da) - indices() * coefficients_over_n(a * b);
  const Point<G1> by_plain_key =
      inner_product(crew, domain.size(), h, h_of(shop.job.key)) +
      inner_product(crew, circuit.variable_count(), w, l_of(shop.job.key));
  return by_derived_key == by_plain_key;
}

uint64_t cost_of_trial(const Circuit& circuit) {
  const uint64_t n = circuit.domain().size();
  return 12 * n * Cost::kScalarPass +
         (n + circuit.row_count + uint64_t{2} * circuit.variable_count()) * Cost::kProduct;
}

uint64_t temporary_bytes_of_trial(const Circuit& circuit) {
  return 5 * circuit.domain().size() * sizeof(Fr);
}

}  // namespace grotto::derivation

#include "backend/cpu/cpu_backend.h"

#include <mutex>
#include <variant>

#include "backend/cpu/generator_table.h"
#include "backend/cpu/key_sections.h"
#include "base/parallel.h"

namespace grotto::cpu {
namespace {

Footprint footprint_on_host(const KeyShape& shape) {
  // Three vectors of rows, and the lists that an MSM is given. A plain key has four tables of
  // twiddles besides, and a derived key two and the reference's rows.
  const uint64_t working = shape.circuit.domain().size() * (7 * sizeof(Fr) + 2 * sizeof(void*));
  return {.host_bytes = shape.size_of_bases() + working};
}

auto timed(DeviceUse& use, std::string_view stage, const auto& work) {
  const auto start = Clock::now();
  auto outcome = work();
  use.spans.push_back({stage, start, Clock::now()});
  return outcome;
}

class CpuKey final : public LoadedKey {
 public:
  CpuKey(const ProvingKey& key, const Advance& advance)
      : shape_(key.shape()), quotient_bases_(read_quotient_bases(key, advance)) {
    for (const KeySection& section : shape_.sections) {
      if (!section.variables) continue;
      section.in_its_group([&]<class Group>(Group) {
        witness_bases_.emplace_back(WitnessBases<Group>(key, section, advance));
      });
    }
  }

  Footprint footprint() const override { return footprint_on_host(shape_); }

  QuotientSum sum_quotient(const SharedWitness& witness,
                           const Checkpoint& /*checkpoint*/) override {
    const std::scoped_lock lock(one_at_a_time_);
    QuotientSum result;
    LargeArray<Fr> scalars = timed(result.use, "quotient", [&] {
      return quotient_bases_->scalars_for(evaluate_rows(shape_.circuit, *witness));
    });
    result.h = timed(result.use, shape_.sections.front().stage(),
                     [&] { return quotient_bases_->multiply(scalars); });
    return result;
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& /*checkpoint*/) override {
    const std::scoped_lock lock(one_at_a_time_);
    BatchSums result;
    for (const SharedWitness& witness : batch) {
      WitnessSums& sums = result.members.emplace_back();
      const auto multiply = [&](const auto& bases) {
        sums.add(bases.section().sum, timed(result.use, bases.section().stage(), [&] {
                   return bases.multiply(shape_.circuit, *witness);
                 }));
      };
      for (const auto& bases : witness_bases_) std::visit(multiply, bases);
    }
    return result;
  }

 private:
  const KeyShape& shape_;
  std::unique_ptr<const QuotientBases> quotient_bases_;
  std::vector<std::variant<WitnessBases<G1>, WitnessBases<G2>>> witness_bases_;
  std::mutex one_at_a_time_;  // One sum uses every thread, and a second would only take memory.
};

template <class Group>
void write_multiples(std::span<const Fr> scalars, std::span<uint8_t> encoded,
                     const Progress& progress) {
  const GeneratorTable<Group> table(scalars.size());
  for (size_t first = 0; first < scalars.size(); first += kPointsPerStep) {
    const size_t count = std::min(kPointsPerStep, scalars.size() - first);
    parallel_ranges(count, 1 << 10, [&](size_t begin, size_t end) {
      uint8_t* next = &encoded[(first + begin) * Affine<Group>::kEncodedSize];
      for (const auto& point : table.multiply(scalars.subspan(first + begin, end - begin))) {
        next = std::ranges::copy(point.encode(), next).out;
      }
    });
    progress(first + count, scalars.size());
  }
}

class CpuBackend final : public Backend {
 public:
  DeviceInfo info() const override {
    return {.name = fmt::format("CPU, {} threads", thread_count())};
  }

  Footprint footprint(const KeyShape& shape, const Room& /*room*/) const override {
    return footprint_on_host(shape);
  }

  std::unique_ptr<LoadedKey> load(const ProvingKey& key, HostCopy& /*copy*/, Room /*room*/,
                                  const Progress& progress) override {
    uint64_t done = 0;
    return std::make_unique<CpuKey>(
        key, [&](uint64_t bytes) { progress(done += bytes, key.shape().size_of_bases()); });
  }

  void multiply_generator(Section section, std::span<const Fr> scalars, std::span<uint8_t> encoded,
                          const Progress& progress) override {
    (section == Section::b_g2 ? write_multiples<G2> : write_multiples<G1>)(scalars, encoded,
                                                                           progress);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace grotto::cpu

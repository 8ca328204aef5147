#include "backend/cpu/cpu_backend.h"

#include <mutex>

#include "algebra/msm.h"
#include "backend/cpu/generator_table.h"
#include "backend/cpu/quotient.h"
#include "base/parallel.h"

namespace grotto::cpu {
namespace {

constexpr size_t kPointsPerStep = 1 << 18;  // Between two reports of progress.

template <class Group>
LargeArray<Affine<Group>> read_section(const KeyFile& file, Section section,
                                       const Progress& progress) {
  const KeyLayout& layout = file.layout();
  LargeArray<Affine<Group>> points(layout.count(section));
  for (size_t first = 0; first < points.size(); first += kPointsPerStep) {
    const size_t count = std::min(kPointsPerStep, points.size() - first);
    file.read_points(section, first, std::span(points).subspan(first, count));
    progress(layout.offset(section) + (first + count) * point_size(section), layout.file_size());
  }
  return points;
}

// A section of the key whose scalars are witness values.
template <class Group>
class Query {
 public:
  Query(const KeyFile& file, const Circuit& circuit, Section section, const Progress& progress)
      : variables_(variables_with_bases(circuit, section)),
        bases_(read_section<Group>(file, section, progress)) {}

  Point<Group> multiply(const Circuit& circuit, const Witness& witness) const {
    std::vector<const Affine<Group>*> under_ones;
    std::vector<const Affine<Group>*> under_fields;
    std::vector<Fr> scalars;
    const Affine<Group>* base = bases_.data();
    for (uint32_t variable = 0; variable < circuit.variable_count(); ++variable) {
      if (!variables_.contains(variable)) continue;
      if (circuit.fields.contains(variable)) {
        under_fields.push_back(base);
        scalars.push_back(witness.value(circuit, variable));
      } else if (witness.bits.test(variable)) {
        under_ones.push_back(base);
      }
      ++base;
    }
    return sum_points<Group>(under_ones) + multi_scalar_multiply<Group>(under_fields, scalars);
  }

 private:
  IndexSet variables_;
  LargeArray<Affine<Group>> bases_;
};

Footprint footprint_on_host(const Circuit& circuit) {
  const KeyLayout layout = KeyLayout::of(circuit);
  // Four tables of twiddles, three vectors of rows, and the lists that an MSM is given.
  const uint64_t working = circuit.domain().size() * (7 * sizeof(Fr) + 2 * sizeof(void*));
  return {.host_bytes = layout.file_size() - layout.size(Section::b_g1) + working};
}

class CpuKey final : public LoadedKey {
 public:
  CpuKey(const KeyFile& file, const Circuit& circuit, const Progress& progress)
      : circuit_(circuit),
        quotient_(circuit.domain()),
        h_(read_section<G1>(file, Section::h, progress)),
        l_(file, circuit, Section::l, progress),
        a_(file, circuit, Section::a, progress),
        b_(file, circuit, Section::b_g2, progress) {
    const unsigned log_size = circuit.domain().log_size();
    // Into the order of the quotient's coefficients, so that each window reads them straight
    // through.
    parallel_ranges(h_.size(), kPointsPerStep, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place) {
        const size_t partner = reverse_bits(place, log_size);
        if (place < partner) std::swap(h_[place], h_[partner]);
      }
    });
    for (const Affine<G1>& base : h_) h_list_.push_back(&base);
  }

  Footprint footprint() const override { return footprint_on_host(circuit_); }

  Evaluation evaluate(const Witness& witness, WitnessBatch batch,
                      const Checkpoint& /*checkpoint*/) override {
    // One proof already uses every thread, and a second would only double the memory.
    const std::scoped_lock lock(one_at_a_time_);
    Evaluation result;
    const auto timed = [&](std::string_view stage, const auto& work) {
      const auto start = Clock::now();
      auto outcome = work();
      result.spans.push_back({stage, start, Clock::now()});
      return outcome;
    };

    const auto h = timed("quotient", [&] { return quotient_(evaluate_rows(circuit_, witness)); });
    // The top coefficient, which is last in either order, is zero and has no base.
    result.h = timed(
        "msm-h", [&] { return multi_scalar_multiply<G1>(h_list_, std::span(h).first(h_.size())); });
    for (const Witness* member : batch) {
      WitnessSums& sums = result.batch.emplace_back();
      sums.l = timed("msm-l", [&] { return l_.multiply(circuit_, *member); });
      sums.a = timed("msm-a", [&] { return a_.multiply(circuit_, *member); });
      sums.b = timed("msm-b", [&] { return b_.multiply(circuit_, *member); });
    }
    return result;
  }

 private:
  const Circuit& circuit_;
  Quotient quotient_;
  LargeArray<Affine<G1>> h_;
  std::vector<const Affine<G1>*> h_list_;
  Query<G1> l_;
  Query<G1> a_;
  Query<G2> b_;
  std::mutex one_at_a_time_;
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

  Footprint footprint(const Circuit& circuit, const Room& /*room*/) const override {
    return footprint_on_host(circuit);
  }

  std::unique_ptr<LoadedKey> load(std::shared_ptr<const KeyFile> file, const Circuit& circuit,
                                  Room /*room*/, const Progress& progress) override {
    return std::make_unique<CpuKey>(*file, circuit, progress);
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

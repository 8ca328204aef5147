#include "backend/plan/forecast.h"

namespace grotto::cuda {
namespace {

// Prices on an H100, in mixed XYZZ additions in G1.
constexpr double kNttStep = 0.0225;  // For each element and level.
constexpr double kRow = 0.25;
constexpr double kAffineInG2 = 3.3;
constexpr double kXyzzInG2 = 3.8;
constexpr double kMsmOverRecipe = 1.16;  // A recipe's cost leaves out listing and transposing.

// The seconds for which some work needs each part of the machine.
struct Load {
  double gpu = 0;
  double bus = 0;
  double disk = 0;

  double together() const { return std::max({gpu, bus, disk}); }
  Load operator+(const Load& other) const {
    return {gpu + other.gpu, bus + other.bus, disk + other.disk};
  }
  Load operator*(double times) const { return {gpu * times, bus * times, disk * times}; }
};

// One job's work, with a host copy of some size.
class JobWork {
 public:
  JobWork(const MemoryPlan& plan, const KeyShape& shape, const Room& room, const Rates& rates,
          RowUse rows)
      : plan_(plan),
        shape_(shape),
        room_(room),
        rates_(rates),
        rows_(by_form(shape.form(), RowUse{1, 1}, rows)) {}

  // A job joins others on the carousel only if that leaves the host's copy all the bases that every
  // partition reads.
  bool has_room_for(size_t jobs) const {
    return copy_beside(jobs) >=
           std::min(room_.copy_bytes, plan_.footprint.streamed_for_each_partition);
  }

  // With so many jobs on the carousel.
  Forecast forecast(size_t jobs) const {
    const auto partitions = static_cast<double>(room_.job_partitions);
    const auto batches = static_cast<double>(divide_up(room_.job_partitions, plan_.batch));
    const uint64_t copy = copy_beside(jobs);
    const Footprint& size = plan_.footprint;

    const Load scalars = finding_scalars() * partitions;
    const Load quotient_sums =
        (quotient_msm() + moving(size.streamed_for_each_partition, copy) * rows_.moved_share) *
        partitions;
    const Load witness_sums = field_msms() * partitions + bit_sums() * batches;
    const Load witness_bases = moving(size.streamed_bytes - size.streamed_for_each_partition,
                                      left_after(copy, size.streamed_for_each_partition)) *
                               batches;

    // The stages in the workspace follow one another, and only a carousel turns beside them.
    const Load all =
        scalars + quotient_sums + witness_sums + witness_bases * (1.0 / static_cast<double>(jobs));
    const double in_workspace =
        scalars.gpu + scalars.bus + quotient_sums.together() +
        (plan_.carousel ? witness_sums : witness_sums + witness_bases).together();
    const double seconds = std::max(in_workspace, all.together());
    return {seconds, seconds, limit_of(all, seconds), all.bus * rates_.bus, all.disk * rates_.disk};
  }

 private:
  // Witnesses that overflow their own share take memory from the host's copy.
  uint64_t copy_beside(size_t jobs) const {
    const uint64_t witnesses = jobs * room_.job_partitions * Witness::size_in_bytes(shape_.circuit);
    return left_after(room_.copy_bytes, left_after(witnesses, room_.witness_bytes));
  }

  // The card is the limit unless it waits for more than a fifth of the time.
  static Forecast::Limit limit_of(const Load& all, double seconds) {
    if (all.gpu > 0.8 * seconds) return Forecast::Limit::gpu;
    return all.disk > all.bus ? Forecast::Limit::disk : Forecast::Limit::bus;
  }

  Load adding(double additions) const {
    return {.gpu = additions / plan_.sections.front().msm.tuning.additions_per_second};
  }

  Load moving(uint64_t bytes, uint64_t copied) const {
    return {.bus = static_cast<double>(bytes) / rates_.bus,
            .disk = static_cast<double>(left_after(bytes, copied)) / rates_.disk};
  }

  // A witness in bands crosses again each time that the rows are evaluated.
  Load finding_scalars() const {
    const Domain domain = shape_.circuit.domain();
    const double ntts = by_form(shape_.form(), 6, 4);
    const double crossings = plan_.row_bands.size() > 1 ? 3 : plan_.batch > 1 ? 2 : 1;
    return adding(ntts * kNttStep * static_cast<double>(domain.size()) * domain.log_size() +
                  kRow * shape_.circuit.row_count) +
           moving(Witness::size_in_bytes(shape_.circuit), UINT64_MAX) * crossings;
  }

  // A recipe's cost is for the number of terms that it was shaped for.
  Load msm_of(const SectionPlan& section, double terms) const {
    const MsmRecipe& msm = section.msm;
    return adding(kMsmOverRecipe * price_in(section, msm) * msm.cost() * terms /
                  static_cast<double>(msm.shape.terms));
  }

  Load quotient_msm() const {
    const SectionPlan& section = plan_.sections.front();
    return msm_of(section, rows_.changed_share * section.base_count);
  }

  Load field_msms() const {
    Load load;
    for (const SectionPlan& section : plan_.witness_sections())
      load = load + msm_of(section, section.field_base_count);
    return load;
  }

  Load bit_sums() const {
    Load load;
    for (const SectionPlan& section : plan_.witness_sections()) {
      const MsmRecipe& msm =
          plan_.carousel ? plan_.carousel->msms.at(section.index()) : section.msm;
      load =
          load + adding(price_in(section, msm) * (section.base_count - section.field_base_count));
    }
    return load;
  }

  static double price_in(const KeySection& section, const MsmRecipe& msm) {
    if (!section.is_in_g2()) return 1;
    return msm.tuning.additions == Additions::xyzz ? kXyzzInG2 : kAffineInG2;
  }

  const MemoryPlan& plan_;
  const KeyShape& shape_;
  const Room& room_;
  Rates rates_;
  RowUse rows_;
};

}  // namespace

Forecast Forecast::of(const MemoryPlan& plan, const KeyShape& shape, const Room& room,
                      const Rates& rates, RowUse rows) {
  const JobWork work(plan, shape, room, rates, rows);
  Forecast best = work.forecast(1);
  const size_t most_jobs =
      plan.carousel ? std::min(plan.carousel->seats, Forecast::kOpenRequests) : 1;
  for (size_t jobs = 2; jobs <= most_jobs && work.has_room_for(jobs); ++jobs) {
    const Forecast shared = work.forecast(jobs);
    if (shared.sustained >= best.sustained) continue;
    best.sustained = shared.sustained;
    best.limit = shared.limit;
  }
  return best;
}

}  // namespace grotto::cuda

#include "backend/cuda/resident_key.h"

#include <deque>
#include <mutex>

#include "backend/cuda/key_pipeline.h"
#include "base/pool.h"

namespace grotto::cuda {
namespace {

size_t piece_size_for(uint64_t total) { return std::min<uint64_t>(total, 32 * kMiB); }

// Times consecutive stages on the device.
class StageClock {
 public:
  explicit StageClock(const Stream& stream) : stream_(stream) { start_.record(stream); }

  void end_stage(std::string_view stage) {
    stages_.emplace_back(stage, Event()).second.record(stream_);
  }

  // Waits for the last stage. Its end is when the host hears of it.
  std::vector<Span> finish() const {
    const Event& last = stages_.back().second;
    last.wait();
    const Clock::time_point end = Clock::now();
    std::vector<Span> spans;
    spans.reserve(stages_.size());
    for (const auto& [stage, event] : stages_) {
      spans.push_back({stage, spans.empty() ? end - last.since(start_) : spans.back().end,
                       end - last.since(event)});
    }
    return spans;
  }

 private:
  const Stream& stream_;
  Event start_;
  std::deque<std::pair<std::string_view, Event>> stages_;
};

// What one call of `evaluate` has to itself.
struct Slot {
  DeviceWitness witness;
  Transfer transfer;
  PinnedMemory sums{sizeof(RawSums)};
};

class ResidentKey final : public LoadedKey {
 public:
  ResidentKey(int ordinal, const Circuit& circuit, size_t msm_scratch_limit, Urgency urgency)
      : ordinal_(ordinal),
        memory_(resident_key_footprint(circuit, msm_scratch_limit).device_bytes),
        arena_(memory_.span()),
        pipeline_(arena_, circuit, msm_scratch_limit),
        stream_(urgency) {
    for (size_t i = 0; i < kOverlap; ++i) {
      slots_.add({DeviceWitness::take(arena_, circuit),
                  Transfer(piece_size_for(Witness::size_in_bytes(circuit)), urgency)});
    }
  }

  ResidentKey(const ResidentKey&) = delete;
  ResidentKey& operator=(const ResidentKey&) = delete;
  ~ResidentKey() override { cudaSetDevice(ordinal_); }

  void upload(const KeyFile& file, const Progress& progress) {
    const auto slot = slots_.borrow();
    pipeline_.upload(slot->transfer, file, progress);

    // The driver loads each kernel on its first use, which should not be in a proof.
    stream_.fill(slot->witness.bits.bytes(), 0);
    stream_.fill(slot->witness.fields.bytes(), 0);
    run(*slot);
  }

  Evaluation evaluate(const Witness& witness) override {
    check(cudaSetDevice(ordinal_), "select the GPU");
    const auto slot = slots_.borrow();
    slot->witness.upload(slot->transfer, witness);
    return run(*slot);
  }

 private:
  // Nothing in a proof waits for the host, so a second caller queues all its kernels behind the
  // first's and the card goes straight on.
  Evaluation run(const Slot& slot) {
    auto& sums = *reinterpret_cast<RawSums*>(slot.sums.span().data());
    std::unique_lock queueing(stream_mutex_);
    StageClock clock(stream_);
    pipeline_.run(stream_, slot.witness, sums,
                  [&](std::string_view stage) { clock.end_stage(stage); });
    queueing.unlock();

    std::vector<Span> spans = clock.finish();
    return {pipeline_.combine(sums), std::move(spans)};
  }

  int ordinal_;
  DeviceMemory memory_;
  Arena arena_;
  KeyPipeline pipeline_;
  Pool<Slot> slots_;
  Stream stream_;
  std::mutex stream_mutex_;
};

}  // namespace

Footprint resident_key_footprint(const Circuit& circuit, size_t msm_scratch_limit) {
  const size_t device_bytes = Arena::measure([&](Arena& arena) {
    const KeyPipeline pipeline(arena, circuit, msm_scratch_limit);
    for (size_t i = 0; i < LoadedKey::kOverlap; ++i) DeviceWitness::take(arena, circuit);
  });
  return {device_bytes, LoadedKey::kOverlap * 2 * piece_size_for(Witness::size_in_bytes(circuit))};
}

std::unique_ptr<LoadedKey> load_resident_key(int ordinal, const KeyFile& file,
                                             const Circuit& circuit, size_t msm_scratch_limit,
                                             Urgency urgency, const Progress& progress) {
  auto key = std::make_unique<ResidentKey>(ordinal, circuit, msm_scratch_limit, urgency);
  key->upload(file, progress);
  return key;
}

}  // namespace grotto::cuda

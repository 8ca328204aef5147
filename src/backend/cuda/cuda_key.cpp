#include "backend/cuda/cuda_key.h"

#include "backend/cuda/carousel.h"
#include "backend/cuda/keys/copy_filler.h"
#include "backend/cuda/quotient_sum.h"
#include "backend/cuda/witness_sums.h"
#include "base/pool.h"

namespace grotto::cuda {
namespace {

class CudaKey final : public LoadedKey {
 public:
  CudaKey(const ProvingKey& key, HostCopy& copy, MemoryPlan plan, Urgency urgency,
          Workspace& workspace)
      : plan_(std::move(plan)),
        workspace_(workspace),
        claim_(workspace, plan_.footprint.workspace_bytes),
        allocation_(plan_.footprint.device_bytes),
        memory_(plan_.take_key_memory(arena_, key.shape())),
        store_{key, copy, plan_, memory_},
        decoder_(key, memory_.tables.bad_points),
        transfer_(plan_.ring_piece_size, urgency) {
    for (size_t i = 0; i < kOverlap; ++i) sums_.add(RawSums(plan_.batch));
    if (plan_.carousel) carousel_.emplace(store_);
  }

  CudaKey(const CudaKey&) = delete;
  CudaKey& operator=(const CudaKey&) = delete;
  ~CudaKey() override { cudaSetDevice(ordinal_); }

  void load(const Progress& progress) {
    // Allocate the workspace now, unless another key may be using it: then this key's first proof
    // grows it, and the load need not wait for that other key's proof.
    if (workspace_.size() == 0) workspace_.lease();
    upload(transfer_, store_.key, memory_.tables);

    const Stream& stream = transfer_.stream();
    BaseFeed feed(store_, transfer_, stream, decoder_);
    uint64_t total = store_.key.shape().size_of_bases() - plan_.footprint.streamed_bytes;
    for (const GatheredBases& gathered : memory_.carousel.gathered) total += gathered.bases.size;
    uint64_t done = 0;
    const auto count = [&](size_t sent) { progress(done += sent, total); };
    try {
      for (const SectionPlan& section : plan_.sections) {
        feed.fetch(section, 0, store_.resident(section), count);
        if (carousel_ && section.variables) gather_field_bases(section, feed, count);
      }
    } catch (...) {
      finish_quietly({&stream});
      throw;
    }
    decoder_.wait_and_check(stream);
  }

  Footprint footprint() const override { return plan_.footprint; }
  size_t batch_limit() const override { return plan_.batch; }
  size_t carousel_seats() const override { return plan_.carousel ? plan_.carousel->seats : 0; }

  QuotientSum sum_quotient(const SharedWitness& witness, const Checkpoint& checkpoint) override {
    const auto sums = sums_.borrow();
    size_t rounds = 0;
    DeviceUse use = run(*sums, checkpoint, [&](const Pipeline& pipeline) {
      rounds = queue_quotient_sum(pipeline, witness);
    });
    return {combine_quotient_sum(store_, *sums, rounds), std::move(use)};
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& checkpoint) override {
    BatchSums sums = sum_in_workspace(batch, checkpoint);
    if (carousel_) carousel_->add_bit_sums(batch, checkpoint, sums);
    return sums;
  }

  uint64_t bytes_not_copied(CopyExtent extent) const override {
    uint64_t size = 0;
    for (const HostCopy::Piece& gap : gaps_in_copy(store_, extent)) size += gap.size;
    return size;
  }

  std::optional<std::string> copy_to_host(CopyExtent extent, uint64_t most_bytes,
                                          const Progress& progress) override {
    select_device(ordinal_);
    return fill_copy(store_, extent, most_bytes, progress);
  }

 private:
  void gather_field_bases(const SectionPlan& section, BaseFeed& feed,
                          const std::function<void(size_t sent)>& after_each_piece) {
    const GatheredBases& gathered = memory_.carousel.gathered.at(section.index());
    const auto [runs, positions, count] = FieldBases::of(store_.key.circuit(), section);
    transfer_.upload(positions, gathered.positions);
    uint64_t filled = 0;
    for (const IndexRange run : runs) {
      const auto place = gathered.bases.subspan(filled, run.count * section.point_size());
      feed.fetch(section, run.first * section.point_size(), place, after_each_piece);
      filled += place.size;
    }
  }

  BatchSums sum_in_workspace(WitnessBatch batch, const Checkpoint& checkpoint) {
    const auto sums = sums_.borrow();
    DeviceUse use = run(*sums, checkpoint,
                        [&](const Pipeline& pipeline) { queue_witness_sums(pipeline, batch); });
    return {combine_witness_sums(plan_, *sums, batch.size()), std::move(use)};
  }

  // With resident bases the card never waits for the host. A second caller queues its kernels
  // behind the first's, and the card goes straight on.
  DeviceUse run(const RawSums& sums, const Checkpoint& checkpoint,
                const std::function<void(const Pipeline&)>& queue_work) {
    select_device(ordinal_);
    Workspace::Lease lease = workspace_.lease();
    checkpoint();

    const Stream& stream = lease.streams.main();
    const uint64_t sent_before = transfer_.bytes_sent();
    BaseFeed feed(store_, transfer_, stream, decoder_);
    StageClock clock(stream);
    try {
      queue_work({store_, lease, transfer_, feed, clock, sums, checkpoint});
      decoder_.report(stream, sums.bad_points());
    } catch (...) {
      finish_quietly({&transfer_.stream(), &lease.streams[1], &stream});
      throw;
    }
    const Event end;
    end.record(stream);
    const uint64_t bus_bytes = transfer_.bytes_sent() - sent_before;
    lease.lock.unlock();

    end.wait();
    DeviceUse use{clock.finish(), bus_bytes};
    decoder_.check(sums.bad_points());
    return use;
  }

  int ordinal_ = current_device();
  MemoryPlan plan_;
  Workspace& workspace_;
  Workspace::Claim claim_;
  DeviceMemory allocation_;
  Arena arena_{allocation_.span()};
  KeyMemory memory_;
  BaseStore store_;
  PointDecoder decoder_;
  Transfer transfer_;  // Once the key is loaded, it is used only under a lease of the workspace.
  Pool<RawSums> sums_;
  std::optional<Carousel> carousel_;
};

}  // namespace

std::unique_ptr<LoadedKey> load_key(const ProvingKey& key, HostCopy& copy, const MemoryPlan& plan,
                                    Urgency urgency, Workspace& workspace,
                                    const Progress& progress) {
  auto loaded = std::make_unique<CudaKey>(key, copy, plan, urgency, workspace);
  loaded->load(progress);
  // The driver loads each kernel on its first use, which a WinningPoSt has no time for.
  if (urgency == Urgency::critical) loaded->sum_all(Witness(key.circuit()));
  return loaded;
}

}  // namespace grotto::cuda

#include "backend/cuda/cuda_key.h"

#include "backend/cuda/pipeline.h"
#include "base/pool.h"

namespace grotto::cuda {
namespace {

int current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "tell which GPU is in use");
  return ordinal;
}

class CudaKey final : public LoadedKey {
 public:
  CudaKey(std::shared_ptr<const KeyFile> file, const Circuit& circuit, MemoryPlan plan,
          Urgency urgency, Workspace& workspace)
      : plan_(std::move(plan)),
        workspace_(workspace),
        claim_(workspace, plan_.footprint.workspace_bytes),
        memory_(plan_.footprint.device_bytes),
        pipeline_(arena_, circuit, plan_),
        bases_(arena_, std::move(file), plan_),
        transfer_(plan_.ring_piece_size, urgency) {
    for (size_t i = 0; i < kOverlap; ++i) sums_.add(RawSums(plan_.batch));
  }

  CudaKey(const CudaKey&) = delete;
  CudaKey& operator=(const CudaKey&) = delete;
  ~CudaKey() override { cudaSetDevice(ordinal_); }

  void load(HostCopies& copies, const Progress& progress) {
    // A workspace that may be in use grows at this key's first proof instead.
    if (workspace_.size() == 0) workspace_.lease();
    pipeline_.upload(transfer_);
    bases_.load(transfer_, workspace_, copies, progress);
    plan_.footprint.copy_bytes = bases_.copy_size();
  }

  Footprint footprint() const override { return plan_.footprint; }
  size_t batch_limit() const override { return plan_.batch; }

  // With resident bases nothing in a proof waits for the host, so a second caller queues all its
  // kernels behind the first's and the card goes straight on.
  Evaluation evaluate(const Witness& witness, WitnessBatch batch,
                      const Checkpoint& checkpoint) override {
    check(cudaSetDevice(ordinal_), "select the GPU");
    const auto sums = sums_.borrow();
    Workspace::Lease lease = workspace_.lease();
    checkpoint();

    const Stream& stream = lease.lanes.main();
    const auto workspace = lease.memory.subspan(0, plan_.footprint.workspace_bytes);
    const uint64_t sent_before = transfer_.bytes_sent();
    BaseStore::Feed feed(bases_, transfer_, stream, workspace, checkpoint);
    StageClock clock(stream);
    try {
      pipeline_.queue({workspace, lease.lanes, transfer_, feed, clock, *sums}, witness, batch);
      feed.report(sums->findings[0]);
    } catch (...) {
      // What was queued must end before the next proof has the workspace.
      for (const Stream* used : {&transfer_.stream(), &lease.lanes[1], &stream})
        cudaStreamSynchronize(used->handle());
      throw;
    }
    const Event end;
    end.record(stream);
    const uint64_t bus_bytes = transfer_.bytes_sent() - sent_before + feed.bytes_from_copy();
    lease.lock.unlock();

    end.wait();
    std::vector<Span> spans = clock.finish();
    bases_.check(sums->findings[0]);
    Evaluation evaluation = pipeline_.combine(*sums, batch.size());
    evaluation.spans = std::move(spans);
    evaluation.bus_bytes = bus_bytes;
    return evaluation;
  }

 private:
  int ordinal_ = current_device();
  MemoryPlan plan_;
  Workspace& workspace_;
  Workspace::Claim claim_;
  DeviceMemory memory_;
  Arena arena_{memory_.span()};
  Pipeline pipeline_;
  BaseStore bases_;
  Transfer transfer_;  // Once loaded, only under a lease of the workspace.
  Pool<RawSums> sums_;
};

}  // namespace

std::unique_ptr<LoadedKey> load_key(std::shared_ptr<const KeyFile> file, const Circuit& circuit,
                                    const MemoryPlan& plan, Urgency urgency, Workspace& workspace,
                                    HostCopies& copies, const Progress& progress) {
  auto key = std::make_unique<CudaKey>(std::move(file), circuit, plan, urgency, workspace);
  key->load(copies, progress);
  // The driver loads each kernel on its first use, which a WinningPoSt has no time for.
  if (urgency == Urgency::critical) key->evaluate_alone(Witness(circuit));
  return key;
}

}  // namespace grotto::cuda

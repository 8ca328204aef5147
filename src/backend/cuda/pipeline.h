#pragma once

#include "backend/cuda/keys/base_feed.h"
#include "backend/cuda/raw_sums.h"
#include "backend/cuda/runtime/stage_clock.h"
#include "backend/cuda/runtime/workspace.h"

namespace grotto::cuda {

// What one call of a loaded key queues its kernels with.
struct Pipeline {
  const BaseStore& store;
  const Workspace::Lease& workspace;
  Transfer& transfer;
  BaseFeed& feed;
  StageClock& clock;
  const RawSums& sums;
  const Checkpoint& checkpoint;

  const Stream& stream() const { return workspace.streams.main(); }

  void place_first_witness(const SharedWitness& witness, const DeviceWitness& place) const;

  // Says that the work queued from now on leaves the end of the workspace to streamed bases.
  void free_the_buffers() const;
};

void upload(Transfer& transfer, const ProvingKey& key, const KeyTables& tables);

}  // namespace grotto::cuda

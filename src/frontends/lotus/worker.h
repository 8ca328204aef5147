#pragma once

#include <memory>

#include "service/prover_state.h"

namespace grotto::lotus {

// Grotto as a worker of one lotus-miner. It is listening once constructed, and registers in the
// background. To stop it, call `drain`, stop the engine, and call `close`.
class Worker {
 public:
  Worker(const Config& config, ProverState& state);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void drain();  // Has the miner send no more work.

  // Whether it has accepted a PoSt that the engine does not have yet.
  bool is_reading_sectors() const;

  // Returns whether all its reads have ended. If not, destruction may wait for ever on a hung
  // store.
  bool close();

 private:
  class Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace grotto::lotus

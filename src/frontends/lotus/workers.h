#pragma once

#include <memory>

#include "service/prover_state.h"

namespace grotto::lotus {

// Keeps a listening, registered Worker for each Lotus table of the configuration. To stop them,
// call `drain`, stop the engine, and call `close`.
class Workers {
 public:
  explicit Workers(ProverState& state);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Adds, replaces and retires workers, and loses no call. It throws, having changed nothing, if
  // the journal cannot be opened or the only table cannot be set up. One of several that cannot is
  // reported and tried again, and meanwhile keeps any worker that it had.
  void apply(const Config& config);

  std::filesystem::path journal_folder() const;  // Empty until a table has had the sealing role.

  void drain();  // Has the miners send no more work.

  // Whether a worker has accepted a PoSt that the engine does not have yet.
  bool is_reading_sectors() const;

  // Returns whether all reads have ended. If not, destruction may wait for ever on a hung store.
  bool close();

 private:
  class Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace grotto::lotus

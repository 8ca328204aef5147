#pragma once

#include "backend/cuda/runtime/runtime.h"
#include "backend/plan/key_memory.h"
#include "groth16/proving_key.h"

namespace grotto::cuda {

// Turns points from the form of a key's files into the form that the kernels read. It does so on
// the device, where it also checks that they are on the curve.
class PointDecoder {
 public:
  PointDecoder(const ProvingKey& key, DeviceSpan<uint32_t> bad_points)
      : key_(key), bad_points_(bad_points) {}

  void reset(const Stream& stream) const { stream.fill(bad_points_.bytes(), 0xff); }

  // In place, for the section's bytes from `offset` on.
  void decode(const Stream& stream, const KeySection& section, uint64_t offset,
              DeviceSpan<uint8_t> points) const;

  // Queues a copy of what was found since the reset.
  void report(const Stream& stream, BadPoints& found) const;

  // These throw an Error that names the first bad point, if there is one.
  void check(const BadPoints& found) const;
  void wait_and_check(const Stream& stream) const;

 private:
  const ProvingKey& key_;
  DeviceSpan<uint32_t> bad_points_;
};

}  // namespace grotto::cuda

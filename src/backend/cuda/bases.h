// Getting a section's points from the parameter file into the form that the kernels read.
#pragma once

#include "backend/cuda/transfer.h"
#include "base/progress.h"
#include "groth16/key_file.h"

namespace grotto::cuda {

// Calls body(G1()) or body(G2()).
decltype(auto) in_group_of(Section section, const auto& body) {
  return section == Section::b_g2 ? body(G2()) : body(G1());
}

// Decodes points on the device, where it also checks that they are on the curve.
class PointDecoder {
 public:
  // The first bad point of each section.
  using Findings = std::array<uint32_t, kSections.size()>;

  explicit PointDecoder(Arena& arena) : findings_(arena.take<uint32_t>(kSections.size())) {}

  void reset(const Stream& stream) const { stream.fill(findings_.bytes(), 0xff); }

  // In place, for the section's points from `first` on.
  void decode(const Stream& stream, Section section, uint32_t first,
              DeviceSpan<uint8_t> points) const;

  // Queues a copy of what was found since the reset, to pinned memory.
  void report(const Stream& stream, Findings& findings) const;

  // Throws an Error that names the first bad point, if there is one.
  static void check(const KeyFile& file, const Findings& findings);

 private:
  DeviceSpan<uint32_t> findings_;
};

// Queues on the transfer's stream the section's encoded points from `first` on, as many as fill
// `to`.
void send_from_file(Transfer& transfer, const KeyFile& file, Section section, uint32_t first,
                    DeviceSpan<uint8_t> to,
                    const std::function<void(size_t sent)>& after_each_piece);

}  // namespace grotto::cuda

#pragma once

#include "engine/pretend_machine.h"

namespace grotto::test {

// A partition's seed holds its request's number and its index.
inline constexpr uint64_t kSeedsPerRequest = 100;

// A toy circuit from which a pretend device can tell the kind of proof.
Circuit pretend_circuit(const CircuitId& id);

// Keys take 30 GiB for porep, 20 for snap, 40 for wpost and 0.5 for winning.
Footprint pretend_footprint(ProofKind kind, Keys keys, const Room& room);
size_t pretend_seats(Keys keys, const Room& room);

// A pretend key's bases are one section, whose first part is resident.
std::vector<HostCopy::Piece> pieces_in(const HostCopy& copy, const Footprint& key,
                                       CopyExtent extent);

// These two return a number of bytes.
uint64_t count_gaps(std::span<const HostCopy::Piece> pieces);
uint64_t fill_gaps(HostCopy& copy, std::span<const HostCopy::Piece> pieces, uint64_t most_bytes,
                   const Point<G1>& damage);

// It fails the test if its memory is overdrawn, or if a key is freed under a sum.
std::unique_ptr<Backend> make_pretend_device(PretendMachine& machine, unsigned index, uint64_t size,
                                             Keys keys);

}  // namespace grotto::test

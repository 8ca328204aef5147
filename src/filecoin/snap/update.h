// A SnapDeals update writes new data into a sealed sector:
//
//   new replica[i] = old replica[i] + data[i] · rho(phi, top h bits of i)
//
// Each partition answers for one slice of the sector, and hashes the top of that slice of tree D,
// its apex, only once.
#pragma once

#include <array>

#include "filecoin/vanilla.h"

namespace grotto::snap {

struct Shape {
  unsigned height;
  unsigned partition_bits;
  unsigned apex_bits;
  size_t challenges;                  // In each partition.
  std::array<unsigned, 6> h_choices;  // The circuit allows any of these.
  unsigned h_choice;                  // The network always takes this one.

  static Shape of(SectorSize size);

  size_t partitions() const { return size_t{1} << partition_bits; }
  size_t apex_leaves() const { return size_t{1} << apex_bits; }
  unsigned h() const { return h_choices[h_choice]; }

  // The bits of a challenge that are drawn at random; the partition gives the rest.
  unsigned drawn_bits() const { return height - partition_bits; }
  unsigned bits_below_apex() const { return drawn_bits() - apex_bits; }
  size_t challenges_per_digest() const { return Fr::kCapacity / drawn_bits(); }
  size_t digests() const {
    return (challenges + challenges_per_digest() - 1) / challenges_per_digest();
  }

  // The first public input: the partition, and above it one bit for each choice of h.
  Fr selector(size_t partition) const {
    return Fr(partition | size_t{1} << (partition_bits + h_choice));
  }
};

struct Commitments {
  Fr comm_r_old;
  Fr comm_d_new;
  Fr comm_r_new;
};

// Refuses a number that is not a registered update proof.
void check_registered_proof(uint64_t number);

std::vector<uint64_t> derive_challenges(const Shape& shape, const Fr& comm_r_new, size_t partition);

}  // namespace grotto::snap

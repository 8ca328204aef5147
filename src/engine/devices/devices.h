#pragma once

#include "backend/plan/additions.h"
#include "engine/devices/card_name.h"

namespace grotto {

struct DeviceChoice {
  bool use_gpus = true;
  std::vector<CardName> cards;               // Empty means all.
  std::optional<cuda::Additions> additions;  // If none, each card times them.
};

// A back end for each chosen GPU, or for the CPU if there is none to choose.
Backends open_devices(const DeviceChoice& choice);

// The named ones of `all`, in the order of the names. Throws if two names are for one card.
Backends pick_cards(Backends all, std::span<const CardName> names);

std::vector<DeviceInfo> describe(const Backends& backends);

}  // namespace grotto

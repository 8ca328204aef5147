#pragma once

#include <string>

#include "base/crypto.h"

namespace grotto {

// A random UUID, version 4.
inline std::string make_uuid() {
  std::array<uint8_t, 16> bytes{};
  fill_with_secret_randomness(bytes);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  std::string text = to_hex(bytes);
  for (const size_t place : {8, 13, 18, 23}) text.insert(place, "-");
  return text;
}

}  // namespace grotto

#pragma once

#include <cstdint>

namespace grotto {

// Where the work of two keys meets on a device, the more urgent goes first.
enum class Urgency : uint8_t { normal, high, critical };

}  // namespace grotto

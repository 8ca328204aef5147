#pragma once

#include <cstddef>

namespace grotto {

// Starts to bring all of `object` into the cache.
template <class T>
void prefetch(const T& object) {
  constexpr size_t kLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (size_t offset = 0; offset < sizeof(T); offset += kLine) __builtin_prefetch(bytes + offset);
  __builtin_prefetch(bytes + sizeof(T) - 1);
}

}  // namespace grotto

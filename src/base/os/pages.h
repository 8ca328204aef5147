#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace grotto {

// A range of mapped pages.
class Pages {
 public:
  Pages() = default;
  static Pages zeroed(size_t size);
  static Pages of_file(int descriptor, size_t size);

  std::span<uint8_t> bytes() const {
    return {start_.get(), start_ ? start_.get_deleter().size : 0};
  }

 private:
  struct Unmap {
    size_t size;
    void operator()(uint8_t* start) const;
  };

  Pages(size_t size, int flags, int descriptor);

  std::unique_ptr<uint8_t, Unmap> start_;
};

// A zero-filled array of up to many gigabytes. Unlike a vector it touches no memory when made, so
// the threads that fill it share the page faults, and freeing it shrinks the process at once.
template <class T>
class LargeArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  LargeArray() = default;
  explicit LargeArray(size_t size) : pages_(Pages::zeroed(size * sizeof(T))) {}

  size_t size() const { return pages_.bytes().size() / sizeof(T); }
  T* data() { return reinterpret_cast<T*>(pages_.bytes().data()); }
  const T* data() const { return reinterpret_cast<const T*>(pages_.bytes().data()); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }

 private:
  Pages pages_;
};

}  // namespace grotto

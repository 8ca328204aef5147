#pragma once

#include <functional>
#include <string_view>

#include "base/os/file.h"

namespace grotto {

// Each value is the number of that stream's descriptor.
enum class Stream : uint8_t { output = 1, error = 2 };

// Standard output or error, for a writer that must be able to give up when nobody is reading.
class StandardStream {
 public:
  explicit StandardStream(Stream stream);

  // Asks `should_give_up` ten times a second while there is no room. Returns whether it wrote all.
  bool write(std::string_view text, const std::function<bool()>& should_give_up) const;

 private:
  int number_;
  Descriptor own_pipe_;  // If the stream is a pipe, the same pipe opened so as not to block.
};

// Writes to standard error, without keeping the process from exiting.
void write_last_words(std::string_view text);

}  // namespace grotto

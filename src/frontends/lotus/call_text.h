#pragma once

#include "base/os/file.h"
#include "frontends/lotus/queue_share.h"
#include "service/net/http_port.h"

namespace grotto::lotus {

// The text of a call, which stays in place when this is moved.
class CallText {
 public:
  CallText() = default;

  // Room for `size` bytes. A large text in memory needs room in the queue.
  static CallText in_memory(uint64_t size, QueueShare::Room room = {});

  // In a file with no name, which takes no room in the queue. Throws if the disk has none either.
  static CallText on_disk(uint64_t size, const std::filesystem::path& folder);

  // Takes the body in, and drops what it has no room for.
  void receive(Exchange& exchange);

  std::string_view view() const { return as_text(text_); }

 private:
  QueueShare::Room room_;
  Bytes bytes_;
  std::unique_ptr<OutputFile> file_;
  std::span<uint8_t> text_;
};

}  // namespace grotto::lotus

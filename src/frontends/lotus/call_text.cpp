#include "frontends/lotus/call_text.h"

namespace grotto::lotus {

CallText CallText::in_memory(uint64_t size, QueueShare::Room room) {
  CallText text;
  text.room_ = std::move(room);
  text.bytes_.resize(size);
  text.text_ = text.bytes_;
  return text;
}

CallText CallText::on_disk(uint64_t size, const std::filesystem::path& folder) {
  CallText text;
  // The file is never published, so it never gets this name.
  text.file_ = std::make_unique<OutputFile>(folder / "call", size, OutputFile::IfPresent::replace);
  text.text_ = text.file_->bytes();
  return text;
}

void CallText::receive(Exchange& exchange) {
  std::span<uint8_t> room = text_;
  exchange.read_body([&](std::string_view piece) {
    const ByteView kept = as_bytes(piece.substr(0, room.size()));
    std::ranges::copy(kept, room.begin());
    room = room.subspan(kept.size());
  });
  text_ = text_.first(text_.size() - room.size());
  room_.of_share = {};
}

}  // namespace grotto::lotus

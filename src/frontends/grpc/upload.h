#pragma once

#include "base/pages.h"
#include "frontends/grpc/wire_format.h"
#include "service/prover_state.h"

namespace grotto {

// One large request, from its first bytes until it is parsed. The host budget counts each byte as
// it arrives, so a caller who only announces a message holds nothing.
class Upload {
 public:
  // A sender may pause this long, and must otherwise keep up the least rate.
  static constexpr auto kLongestPause = std::chrono::seconds(10);
  static constexpr double kLeastBytesPerSecond = 64 * kKiB;

  // It is refused at once if it could not be held.
  Upload(Engine& engine, size_t size, bool is_compressed, std::string_view first_bytes);

  void append(std::string_view bytes);  // Bytes past the announced size are ignored.
  void refuse_if_overdue(Clock::time_point now);

  // Whether it is whole or has been refused.
  bool is_over() const { return refusal_ || received_ == size_; }

  const RequestPreview& preview() const { return preview_; }

  // Throws if it was refused. Returns the memory that was reserved for it.
  Reservation parse_into(google::protobuf::Message& message);

  // Whose share of the queue it takes. A message that names no kind counts as sealing.
  ProofKind counted_as() const { return preview_.kind.value_or(ProofKind::porep); }

 private:
  void refuse_on_failure(const std::function<void()>& step);

  Engine& engine_;
  size_t size_;
  RequestPreview preview_;
  Reservation memory_;
  Pages pages_;
  size_t received_ = 0;
  Clock::time_point due_ = Clock::now() + kLongestPause;  // When more bytes must have come.
  std::exception_ptr refusal_;
};

}  // namespace grotto

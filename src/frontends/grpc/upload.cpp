#include "frontends/grpc/upload.h"

#include <sys/mman.h>

#include "api/request_message.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {

Upload::Upload(Engine& engine, size_t size, bool is_compressed, std::string_view first_bytes)
    : engine_(engine), size_(size), preview_(preview_request(first_bytes)) {
  refuse_on_failure([&] {
    if (std::cmp_greater(size, kMaxMessageSize)) {
      throw ProtocolFailure(
          grpc::StatusCode::RESOURCE_EXHAUSTED,
          fmt::format("Received message larger than max ({} vs. {})", size, kMaxMessageSize));
    }
    if (is_compressed) throw Error(Cause::unsupported, "the request is compressed");
    engine_.reserve_request(counted_as(), size);  // Only a trial: `append` reserves what comes.
    pages_ = Pages::zeroed(size);
    // With huge pages, the first byte would make 2 MiB resident.
    madvise(pages_.bytes().data(), size, MADV_NOHUGEPAGE);
  });
  append(first_bytes);
}

void Upload::append(std::string_view bytes) {
  if (is_over()) return;
  bytes = bytes.substr(0, size_ - received_);
  refuse_on_failure([&] {
    memory_.merge(engine_.reserve_request(counted_as(), bytes.size()));
    std::memcpy(pages_.bytes().data() + received_, bytes.data(), bytes.size());
    received_ += bytes.size();
    const auto earned = from_seconds(static_cast<double>(bytes.size()) / kLeastBytesPerSecond);
    due_ = std::min(due_ + earned, Clock::now() + kLongestPause);
  });
}

void Upload::refuse_if_overdue(Clock::time_point now) {
  if (is_over() || now < due_) return;
  refuse_on_failure([&] {
    throw Error(Cause::host, "the request was arriving too slowly: {} of its {} had come",
                format_size(received_), format_size(size_));
  });
}

Reservation Upload::parse_into(google::protobuf::Message& message) {
  if (refusal_) std::rethrow_exception(refusal_);
  size_t released = 0;
  parse_request(as_text(pages_.bytes()), message, [&](size_t read) {
    for (; released + kMiB <= read; released += kMiB)
      madvise(pages_.bytes().data() + released, kMiB, MADV_DONTNEED);
  });
  pages_ = {};
  return std::move(memory_);
}

void Upload::refuse_on_failure(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::runtime_error&) {
    refusal_ = std::current_exception();
    pages_ = {};
    memory_.shrink_to(0);
  }
}

}  // namespace grotto

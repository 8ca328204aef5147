#include "frontends/grpc/upload_filter.h"

namespace grotto {
namespace {

// Each gRPC message follows a byte that says whether it is compressed, and four of length.
constexpr size_t kPrefixSize = 5;

// gRPC would buffer megabytes of small messages that no handler reads. Only reflection sends more
// than one in a call.
constexpr size_t kMostForwardedInACall = 64 * kKiB;

// Far below any window, so a caller never waits for credit that is being saved up.
constexpr int64_t kLeastCredit = 8 * kKiB;

static_assert(kPreviewSize <= UploadFilter::kLongestSmallMessage);

size_t announced_size(std::string_view start) {
  return http2::read_big_endian(start.substr(1, kPrefixSize - 1));
}

// How long the start of a message must be before anything can be done with it.
size_t size_to_collect(std::string_view start) {
  if (start.size() < kPrefixSize) return kPrefixSize;
  const size_t size = announced_size(start);
  return kPrefixSize + (size <= UploadFilter::kLongestSmallMessage ? size : kPreviewSize);
}

}  // namespace

void UploadFilter::from_caller(std::string_view bytes) {
  const std::string_view preface = bytes.substr(0, preface_left_);
  to_grpc_.forward_preface(preface);
  preface_left_ -= preface.size();
  caller_frames_.feed(bytes.substr(preface.size()),
                      [&](const http2::Piece& piece) { hear_caller(piece); });
  give_credit(0, uncredited_);
}

void UploadFilter::from_grpc(std::string_view bytes) {
  grpc_frames_.feed(bytes, [&](const http2::Piece& piece) {
    const http2::Header& header = piece.header;
    const bool is_trailers = header.type == http2::Type::headers && header.has(http2::kEndStream);
    if (is_trailers || header.type == http2::Type::reset) streams_.erase(header.stream);
    to_caller_.forward(piece);
  });
}

void UploadFilter::end_overdue_uploads(Clock::time_point now) {
  for (auto& [id, stream] : streams_) {
    if (stream.deposit) stream.deposit->drop_if_overdue(now);
    if (!stream.upload) continue;
    stream.upload->refuse_if_overdue(now);
    deposit_if_over(id, stream);
  }
}

void UploadFilter::hear_caller(const http2::Piece& piece) {
  const http2::Header& header = piece.header;
  if (header.type == http2::Type::data) return hear_data(piece);
  if (header.type == http2::Type::headers && header.stream > newest_stream_) {
    newest_stream_ = header.stream;
    streams_.try_emplace(header.stream);
  }
  if (header.type == http2::Type::reset) streams_.erase(header.stream);
  to_grpc_.forward(piece);
}

void UploadFilter::hear_data(const http2::Piece& piece) {
  if (!to_grpc_.is_between_frames()) throw bad_input("a DATA frame is out of its place");
  const uint32_t id = piece.header.stream;
  uncredited_ += std::ssize(piece.bytes);
  const auto found = streams_.find(id);
  if (found == streams_.end()) return;  // The call is over.

  Stream& stream = found->second;
  stream.uncredited += std::ssize(piece.bytes);
  read_messages(id, stream, without_padding(piece));
  if (piece.is_last() && piece.header.has(http2::kEndStream)) {
    stream.upload.reset();  // If there is one, it was cut short.
    to_grpc_.insert(http2::Type::data, http2::kEndStream, id, {});
  } else if (!stream.deposit) {
    give_credit(id, stream.uncredited);
  }
}

// A padded frame starts with a byte that gives the length of the padding at its end.
std::string_view UploadFilter::without_padding(const http2::Piece& piece) {
  if (!piece.header.has(http2::kPadded) || piece.bytes.empty()) return piece.bytes;
  if (piece.is_first()) padding_ = static_cast<uint8_t>(piece.bytes.front());
  if (padding_ >= piece.header.length) throw bad_input("a frame is shorter than its padding");
  const size_t end = piece.header.length - padding_;
  return piece.bytes.substr(0, end - std::min(end, piece.offset)).substr(piece.is_first() ? 1 : 0);
}

void UploadFilter::read_messages(uint32_t id, Stream& stream, std::string_view bytes) {
  std::string& start = stream.start;
  while (!bytes.empty() && !stream.upload && !stream.deposit) {
    const std::string_view more = bytes.substr(0, size_to_collect(start) - start.size());
    start += more;
    bytes.remove_prefix(more.size());
    if (start.size() < size_to_collect(start)) continue;

    if (announced_size(start) <= kLongestSmallMessage) {
      forward_message(id, stream, start);
    } else {
      stream.upload = std::make_unique<Upload>(engine_, announced_size(start), start[0] != 0,
                                               std::string_view(start).substr(kPrefixSize));
    }
    std::string().swap(start);
  }
  if (!stream.upload) return;
  stream.upload->append(bytes);
  deposit_if_over(id, stream);
}

void UploadFilter::deposit_if_over(uint32_t id, Stream& stream) {
  if (!stream.upload->is_over()) return;
  const std::string stand_in = stream.deposit.emplace(store_, std::move(stream.upload)).stand_in();
  forward_message(id, stream, '\0' + http2::big_endian(stand_in.size()) + stand_in);
}

void UploadFilter::forward_message(uint32_t id, Stream& stream, std::string_view message) {
  stream.forwarded += message.size();
  if (stream.forwarded > kMostForwardedInACall) throw bad_input("a call has too many messages");
  to_grpc_.insert(http2::Type::data, 0, id, message);
  stream.uncredited -= std::ssize(message);
  uncredited_ -= std::ssize(message);
}

void UploadFilter::give_credit(uint32_t id, int64_t& uncredited) {
  if (uncredited < kLeastCredit) return;
  to_caller_.insert(http2::Type::window_update, 0, id,
                    http2::big_endian(std::exchange(uncredited, 0)));
}

}  // namespace grotto

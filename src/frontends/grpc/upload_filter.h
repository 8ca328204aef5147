#pragma once

#include "frontends/grpc/http2_frames.h"
#include "frontends/grpc/upload_store.h"

namespace grotto {

// Takes the large requests out of one HTTP/2 connection, and gives gRPC their stand-ins. All other
// frames pass unchanged. It has no sockets: bytes go in, and wait in the two writers.
class UploadFilter {
 public:
  // A longer message becomes an Upload.
  static constexpr size_t kLongestSmallMessage = 4 * kKiB;

  UploadFilter(Engine& engine, UploadStore& store) : engine_(engine), store_(store) {}

  void from_caller(std::string_view bytes);  // Throws if the connection should be closed.
  void from_grpc(std::string_view bytes);
  void end_overdue_uploads(Clock::time_point now);

  http2::Writer& to_grpc() { return to_grpc_; }
  http2::Writer& to_caller() { return to_caller_; }

 private:
  struct Stream {
    std::string start;  // Of the next message, with its prefix, until it is known what to do.
    std::unique_ptr<Upload> upload;
    std::optional<UploadStore::Deposit> deposit;  // Once it is set, further data is discarded.
    size_t forwarded = 0;
    int64_t uncredited = 0;
  };

  void hear_caller(const http2::Piece& piece);
  void hear_data(const http2::Piece& piece);
  std::string_view without_padding(const http2::Piece& piece);
  void read_messages(uint32_t id, Stream& stream, std::string_view bytes);
  void deposit_if_over(uint32_t id, Stream& stream);
  void forward_message(uint32_t id, Stream& stream, std::string_view message);
  void give_credit(uint32_t id, int64_t& uncredited);

  Engine& engine_;
  UploadStore& store_;
  http2::Reader caller_frames_;
  http2::Reader grpc_frames_;
  http2::Writer to_grpc_;
  http2::Writer to_caller_;
  size_t preface_left_ = http2::kPrefaceSize;
  size_t padding_ = 0;  // Of the DATA frame that is being read.
  std::map<uint32_t, Stream> streams_;
  uint32_t newest_stream_ = 0;

  // gRPC reopens the caller's flow-control windows only for the bytes that it sees. This counts
  // the others, for the connection's window, and each Stream counts them for its own.
  int64_t uncredited_ = 0;
};

}  // namespace grotto

#include "frontends/grpc/relayed_connection.h"

#include <sys/socket.h>

namespace grotto {
namespace {

// With this much waiting for one peer, the other is no longer read.
constexpr size_t kMostWaiting = 64 * kKiB;

// A turn this short lets a PoSt through while other callers are sending at full speed.
constexpr int kReadsInATurn = 8;

constexpr auto kTimeToSpeak = std::chrono::minutes(2);

void send_pending(http2::Writer& writer, Channel& channel) {
  while (const size_t count = channel.write(writer.pending())) writer.mark_sent(count);
}

pollfd await_on(const Channel& channel, bool reads, bool writes) {
  // Poll would report a closed socket again and again, even if nothing was asked of it.
  if (channel.is_closed() || (!reads && !writes)) return {.fd = -1};
  return {channel.descriptor(), static_cast<short>((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

}  // namespace

std::array<pollfd, 2> RelayedConnection::awaited() {
  const bool writes_to_caller =
      !filter_.to_caller().pending().empty() || (may_read_caller() && caller_.must_write_to_read());
  return {await_on(caller_, may_read_caller(), writes_to_caller),
          grpc_ ? await_on(*grpc_, may_read_grpc(), !filter_.to_grpc().pending().empty())
                : pollfd{.fd = -1}};
}

void RelayedConnection::advance(std::span<const pollfd, 2> events, std::span<char> buffer) {
  const Clock::time_point now = Clock::now();
  try {
    if (events[0].revents != 0) read_caller(buffer);
    if (events[1].revents != 0 && may_read_grpc())
      filter_.from_grpc({buffer.data(), grpc_->read(buffer)});
    filter_.end_overdue_uploads(now);
  } catch (const std::exception&) {
    is_over_ = true;  // The caller broke the protocol, or descriptors or memory ran out.
    return;
  }
  if (grpc_) send_pending(filter_.to_grpc(), *grpc_);
  send_pending(filter_.to_caller(), caller_);

  const bool has_nothing_more = grpc_ ? grpc_->is_closed() && filter_.to_caller().pending().empty()
                                      : now - opened_ > kTimeToSpeak;
  is_over_ = caller_.is_closed() || has_nothing_more;
}

// Reading from the caller adds to what goes back to it, too: the credit for its bytes.
bool RelayedConnection::may_read_caller() {
  return filter_.to_grpc().pending().size() < kMostWaiting &&
         filter_.to_caller().size() < 3 * kMostWaiting;
}

bool RelayedConnection::may_read_grpc() {
  return filter_.to_caller().pending().size() < kMostWaiting;
}

void RelayedConnection::read_caller(std::span<char> buffer) {
  for (int reads = 0; reads < kReadsInATurn && may_read_caller(); ++reads) {
    const size_t count = caller_.read(buffer);
    if (count == 0) return;
    if (!grpc_) connect_to_grpc();
    filter_.from_caller({buffer.data(), count});
  }
}

void RelayedConnection::connect_to_grpc() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error(Cause::host, "cannot make a pair of sockets: {}", std::strerror(errno));
  grpc_.emplace(Descriptor(ends[0]));
  hand_over_(ends[1]);
}

}  // namespace grotto

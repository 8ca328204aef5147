#include "frontends/grpc/relay.h"

namespace grotto {
namespace {

// How often the relay looks at the clock and at whether it should stop.
constexpr auto kTick = std::chrono::milliseconds(100);

constexpr auto kTimeForLastAnswers = std::chrono::seconds(1);

// poll() refuses more entries than the limit on descriptors, and counts the unused ones too.
void await_any(std::span<pollfd> events) {
  const auto is_used = [](const pollfd& event) { return event.fd >= 0; };
  std::vector<pollfd> used;
  std::ranges::copy_if(events, std::back_inserter(used), is_used);
  poll(used.data(), used.size(), kTick.count());
  auto result = used.begin();
  for (pollfd& event : events) {
    if (is_used(event)) event = *result++;
  }
}

}  // namespace

Relay::Relay(std::vector<Port> ports, ProverState& state, UploadStore& store)
    : ports_(std::move(ports)),
      state_(state),
      store_(store),
      buffer_(4 * Channel::kLeastReadSize),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Relay::run(const std::stop_token& stop) {
  while (is_listening_ && !stop.stop_requested()) take_turn();
  ports_.clear();
  connections_.remove_if([](const auto& connection) { return !connection.has_reached_grpc(); });

  while (!connections_.empty() && !stop.stop_requested()) take_turn();
  const Clock::time_point end = Clock::now() + kTimeForLastAnswers;
  while (!connections_.empty() && Clock::now() < end) take_turn();
}

void Relay::take_turn() {
  std::vector<pollfd> events;
  for (RelayedConnection& connection : connections_)
    std::ranges::copy(connection.awaited(), std::back_inserter(events));
  const bool may_accept = Clock::now() >= accept_again_at_;
  for (const Port& port : ports_) {
    for (const Descriptor& socket : port.listener->sockets())
      events.push_back({may_accept ? socket.number() : -1, POLLIN});
  }
  await_any(events);

  const pollfd* next = events.data();
  for (RelayedConnection& connection : connections_) {
    connection.advance(std::span<const pollfd, 2>(next, 2), buffer_);
    next += 2;
    if (connection.is_over()) report_handshake_failure(connection.caller().handshake_failure());
  }
  connections_.remove_if([](const auto& connection) { return connection.is_over(); });
  for (const Port& port : ports_) {
    for (const Descriptor& socket : port.listener->sockets()) {
      if ((next++)->revents != 0) accept(port, socket);
    }
    port.listener->look_for_faults();
  }
}

void Relay::accept(const Port& port, const Descriptor& socket) {
  std::optional<Listener::Accepted> caller = port.listener->accept_from(socket);
  if (!caller) {
    // If descriptors have run out, trying again at once would only spin.
    accept_again_at_ = Clock::now() + kTick;
  } else if (caller->peer.empty() || port.allow.empty() ||
             state_.denials.check(port.allow, "daemon.allow", caller->peer)) {
    connections_.emplace_back(Channel(std::move(caller->socket), port.tls.get()), port.hand_over,
                              state_.engine, store_);
  }
}

// Strangers must not be able to fill the log, so most failures in a run of them go unreported.
void Relay::report_handshake_failure(const std::string& reason) {
  if (reason.empty() || Clock::now() < log_again_at_) return;
  log_again_at_ = Clock::now() + std::chrono::seconds(10);
  state_.log.warn("a TLS handshake failed: " + reason);
}

}  // namespace grotto

#include "service/http_port.h"

#include <httplib.h>
#include <poll.h>

#include "base/error.h"
#include "base/time.h"

namespace grotto {
namespace {

using std::chrono::seconds;

// Go keeps an idle connection for 90 s, and a call that races our closing it would fail.
constexpr seconds kLongestIdle(120);
constexpr seconds kLongestPause(30);
constexpr std::chrono::milliseconds kMoment(100);

}  // namespace

// A socket whose reads are limited in time and in length.
class LimitedStream final : public httplib::Stream {
 public:
  explicit LimitedStream(const Descriptor& socket) : socket_(socket.number()) {}

  void allow(uint64_t bytes, Clock::duration time) {
    allowance_ = bytes;
    deadline_ = Clock::now() + time;
  }

  // It is empty at the end of the input, and past either limit.
  std::string_view take(size_t most) {
    if (allowance_ > 0 && unread_.empty() && is_readable()) {
      const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), 0);
      unread_ = {buffer_.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
    }
    const std::string_view taken = unread_.substr(0, std::min<uint64_t>(most, allowance_));
    unread_.remove_prefix(taken.size());
    allowance_ -= taken.size();
    return taken;
  }

  bool has_hung_up() const { return becomes(POLLRDHUP, {}); }

  bool is_readable() const override {
    return Clock::now() < deadline_ && becomes(POLLIN, deadline_ - Clock::now());
  }
  bool is_writable() const override {
    const Clock::time_point end = Clock::now() + kLongestPause;
    while (Clock::now() < std::min(end, last_write_.load())) {
      if (becomes(POLLOUT, kMoment)) return true;
    }
    return becomes(POLLOUT, {});
  }

  // Any thread may call this. A reply then has a second more, however slowly it is being read.
  void hurry() {
    shutdown(socket_, SHUT_RD);
    last_write_ = Clock::now() + seconds(1);
  }

  ssize_t read(char* into, size_t size) override {
    const std::string_view taken = take(size);
    return taken.empty() ? -1 : static_cast<ssize_t>(taken.copy(into, size));
  }
  ssize_t write(const char* from, size_t size) override {
    return is_writable() ? send(socket_, from, size, MSG_NOSIGNAL) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

 private:
  bool becomes(short event, Clock::duration within) const {
    pollfd awaited{.fd = socket_, .events = event};
    const auto milliseconds = to_milliseconds(std::max(within, Clock::duration()));
    return TEMP_FAILURE_RETRY(poll(&awaited, 1, static_cast<int>(milliseconds))) > 0;
  }

  int socket_;
  uint64_t allowance_ = 0;
  Clock::time_point deadline_;
  std::atomic<Clock::time_point> last_write_ = Clock::time_point::max();
  std::array<char, 32 * kKiB> buffer_{};
  std::string_view unread_;
};

class HttpPort::Connection final : public Exchange, private httplib::Server {
 public:
  Connection(Listener::Accepted accepted, const HttpPort& port)
      : socket_(std::move(accepted.socket)), stream_(socket_), port_(port) {
    peer = std::move(accepted.peer);
    set_keep_alive_timeout(kLongestIdle.count());
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      const Reply reply = reply_to(request);
      response.status = reply.status;
      response.set_content(reply.body, reply.content_type);
      for (const auto& [name, value] : reply.headers) response.set_header(name, value);
      // An unread body ends the connection, so the caller must not send its next request on it.
      if (!is_body_read_) response.set_header("Connection", "close");
      return HandlerResponse::Handled;
    });
    thread_ = std::jthread([this] { serve(); });
  }

  void read_body(const std::function<void(std::string_view)>& take) override {
    is_trusted = true;
    for (uint64_t left = body_size; left > 0;) {
      stream_.allow(left, kLongestPause);
      const std::string_view piece = stream_.take(left);
      if (piece.empty()) throw Error(Cause::host, "the call stopped arriving");
      left -= piece.size();
      take(piece);
    }
    is_body_read_ = true;
  }

  bool has_hung_up() const override { return stream_.has_hung_up(); }

  bool is_reading() const { return is_reading_; }

  // Returns whether it was still reading.
  bool stop_reading() {
    if (is_reading_) stream_.hurry();
    return std::exchange(is_reading_, false);
  }

  std::atomic<bool> is_trusted = false;
  std::atomic<bool> has_ended = false;

 private:
  Reply reply_to(const httplib::Request& request) {
    method = request.method;
    path = request.path;
    query = request.params;
    states_length = request.has_header("Content-Length");
    is_body_read_ = !states_length && !request.has_header("Transfer-Encoding");
    authorization = request.get_header_value("Authorization");
    body_size = std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10);
    try {
      return port_.handler_(*this);
    } catch (const std::exception& error) {
      return {503, error.what()};
    }
  }

  // Later versions of cpp-httplib take the two ends' addresses, which no handler here reads.
  template <class Self = Connection>
  bool serve_one_request(bool& is_last) {
    Self& self = *this;
    const auto ignore_ranges = [](httplib::Request& request) { request.ranges.clear(); };
    if constexpr (requires { self.process_request(stream_, false, is_last, ignore_ranges); }) {
      return self.process_request(stream_, false, is_last, ignore_ranges);
    } else {
      return self.process_request(stream_, "", 0, "", 0, false, is_last, ignore_ranges);
    }
  }

  void serve() {
    for (bool is_last = false; !is_last;) {
      is_body_read_ = false;
      stream_.allow(port_.longest_headers_, kLongestIdle);
      try {
        if (!serve_one_request(is_last) || !is_body_read_) break;
      } catch (const std::exception&) {
        break;
      }
    }
    // Closing with input unread would reset the connection, and the caller could lose its reply.
    shutdown(socket_.number(), SHUT_WR);
    stream_.allow(UINT64_MAX, seconds(1));
    while (!stream_.take(SIZE_MAX).empty()) {
    }
    has_ended = true;
  }

  Descriptor socket_;
  LimitedStream stream_;
  const HttpPort& port_;
  bool is_body_read_ = false;
  bool is_reading_ = true;
  std::jthread thread_;
};

HttpPort::HttpPort(const std::string& address, Handler handler, Options options)
    : listener_(address, std::move(options.listener)),
      handler_(std::move(handler)),
      longest_headers_(options.longest_headers),
      acceptor_([this](const std::stop_token& stop) { accept_until(stop); }) {}

HttpPort::~HttpPort() {
  acceptor_ = {};
  for (const auto& connection : connections_) connection->stop_reading();
}

void HttpPort::accept_until(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::erase_if(connections_,
                  [](const auto& connection) { return connection->has_ended.load(); });
    // A connection that has given way lingers until its handler returns. While too many do, new
    // callers wait in the kernel's queue.
    if (connections_.size() >= 2 * kMostConnections) {
      std::this_thread::sleep_for(kMoment);
      continue;
    }
    for (Listener::Accepted& caller : listener_.await_callers()) admit(std::move(caller));
  }
}

// Untrusted connections give way, oldest first, so that idle ones can keep no caller out.
void HttpPort::admit(Listener::Accepted accepted) {
  const auto gives_way = [](const auto& connection) {
    return !connection->is_trusted && connection->stop_reading();
  };
  const size_t reading = std::ranges::count_if(connections_, &Connection::is_reading);
  if (reading >= kMostConnections && std::ranges::none_of(connections_, gives_way)) return;
  try {
    connections_.push_back(std::make_unique<Connection>(std::move(accepted), *this));
  } catch (const std::exception&) {
    return;  // With no thread or memory to spare, the caller finds its connection closed.
  }
}

}  // namespace grotto

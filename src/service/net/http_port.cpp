#include "service/net/http_port.h"

#include <poll.h>

#include <boost/beast/core/buffers_prefix.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <optional>

#include "base/error.h"

namespace grotto {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using std::chrono::seconds;

// Go keeps an idle connection for 90 s, and a call that races our closing it would fail.
constexpr seconds kLongestIdle(120);
constexpr seconds kLongestPause(30);
constexpr std::chrono::milliseconds kMoment(100);
constexpr size_t kPieceSize = 32 * kKiB;

}  // namespace

// A socket with time limits, in the form of Beast's SyncStream. Asio's own has no limits unless it
// is driven by an event loop.
class TimedSocket {
 public:
  explicit TimedSocket(Descriptor socket) : socket_(std::move(socket)) {}

  void read_within(Clock::duration time) { last_read_ = Clock::now() + time; }
  void stop_writing() { shutdown(socket_.number(), SHUT_WR); }
  bool has_hung_up() const { return becomes(POLLRDHUP, {}); }

  // Any thread may call this. A reply then has a second more, however slowly it is being read.
  void hurry() {
    shutdown(socket_.number(), SHUT_RD);
    last_write_ = Clock::now() + seconds(1);
  }

  size_t read_some(const auto& buffers, error_code& error) {
    const auto into = boost::beast::buffers_front(buffers);
    const bool is_readable =
        Clock::now() < last_read_ && becomes(POLLIN, last_read_ - Clock::now());
    return count_of(is_readable ? recv(socket_.number(), into.data(), into.size(), 0) : 0, error);
  }

  size_t write_some(const auto& buffers, error_code& error) {
    const Clock::time_point end = Clock::now() + kLongestPause;
    while (Clock::now() < std::min(end, last_write_.load()) && !becomes(POLLOUT, kMoment)) {
    }
    std::vector<iovec> parts;
    for (const auto part : boost::beast::buffers_range_ref(buffers))
      parts.push_back({const_cast<void*>(part.data()), part.size()});
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    return count_of(sendmsg(socket_.number(), &message, MSG_NOSIGNAL), error);
  }

  // SyncStream requires these throwing forms to be declared. Beast calls only those above.
  size_t read_some(const auto& buffers);
  size_t write_some(const auto& buffers);

 private:
  static size_t count_of(ssize_t result, error_code& error) {
    error = result > 0 ? error_code() : boost::asio::error::connection_aborted;
    return std::max<ssize_t>(result, 0);
  }

  bool becomes(short event, Clock::duration within) const {
    pollfd awaited{.fd = socket_.number(), .events = event};
    const auto milliseconds = to_milliseconds(std::max(within, Clock::duration()));
    return TEMP_FAILURE_RETRY(poll(&awaited, 1, static_cast<int>(milliseconds))) > 0;
  }

  Descriptor socket_;
  Clock::time_point last_read_;
  std::atomic<Clock::time_point> last_write_ = Clock::time_point::max();
};

class HttpPort::Connection final : public Exchange {
 public:
  Connection(Listener::Accepted accepted, const HttpPort& port)
      : socket_(std::move(accepted.socket)), port_(port) {
    peer = std::move(accepted.peer);
    input_.reserve(kPieceSize);
    thread_ = std::jthread([this] { serve(); });
  }

  void read_body(const std::function<void(std::string_view)>& take) override {
    is_trusted = true;
    error_code error;
    if (boost::beast::iequals(parser_->get()[http::field::expect], "100-continue"))
      http::write(socket_, Response(http::status::continue_, 11), error);
    while (!parser_->is_done()) {
      auto& room = parser_->get().body() = {.data = piece_.data(), .size = piece_.size()};
      socket_.read_within(kLongestPause);
      http::read_some(socket_, input_, *parser_, error);
      if (error && error != http::error::need_buffer)
        throw Error(Cause::host, "the call stopped arriving");
      take({piece_.data(), piece_.size() - room.size});
    }
  }

  bool has_hung_up() const override { return socket_.has_hung_up(); }

  bool is_reading() const { return is_reading_; }

  // Returns whether it was still reading.
  bool stop_reading() {
    if (is_reading_) socket_.hurry();
    return std::exchange(is_reading_, false);
  }

  std::atomic<bool> is_trusted = false;
  std::atomic<bool> has_ended = false;

 private:
  using Response = http::response<http::string_body>;

  Reply ask_handler() {
    const auto& request = parser_->get();
    const std::string target(request.target());
    method = std::string(request.method_string());
    path = target.substr(0, target.find('?'));
    query = target.substr(std::min(path.size() + 1, target.size()));
    authorization = std::string(request[http::field::authorization]);
    states_length = parser_->content_length().has_value();
    body_size = parser_->content_length().value_or(0);
    try {
      return port_.handler_(*this);
    } catch (const std::exception& error) {
      return {503, error.what()};
    }
  }

  // Returns whether the connection can carry another request.
  bool serve_one_request() {
    parser_.emplace();
    parser_->header_limit(port_.longest_headers_);
    parser_->body_limit(UINT64_MAX);  // The handler has its own.
    socket_.read_within(kLongestIdle);
    error_code error;
    http::read_header(socket_, input_, *parser_, error);
    if (error == boost::asio::error::connection_aborted) return false;
    Reply reply = error ? Reply{400, error.message(), "text/plain"} : ask_handler();

    Response response(http::status::ok, 11, std::move(reply.body));
    response.result(reply.status);
    response.set(http::field::content_type, reply.content_type);
    for (const auto& [name, value] : reply.headers) response.set(name, value);
    // A body that the handler did not read would be taken for the next request.
    response.keep_alive(!error && parser_->is_done() && parser_->get().keep_alive());
    response.prepare_payload();
    if (parser_->get().method() == http::verb::head) response.body().clear();
    http::write(socket_, response, error);
    return !error && response.keep_alive();
  }

  void serve() {
    try {
      while (serve_one_request()) {
      }
    } catch (const std::exception&) {
      socket_.hurry();  // Memory has run out, or a header is too long for Beast.
    }
    // Closing with input unread would reset the connection, and the caller could lose its reply.
    socket_.stop_writing();
    socket_.read_within(seconds(1));
    for (error_code error; !error;) socket_.read_some(boost::asio::buffer(piece_), error);
    has_ended = true;
  }

  TimedSocket socket_;
  const HttpPort& port_;
  boost::beast::flat_buffer input_;
  std::optional<http::request_parser<http::buffer_body>> parser_;
  std::array<char, kPieceSize> piece_;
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

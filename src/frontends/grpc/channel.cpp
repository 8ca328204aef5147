#include "frontends/grpc/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace grotto {

Channel::Channel(Descriptor socket, SSL_CTX* tls)
    : socket_(std::move(socket)), tls_(tls != nullptr ? SSL_new(tls) : nullptr, SSL_free) {
  if (tls == nullptr) return;
  is_closed_ = !tls_ || SSL_set_fd(tls_.get(), descriptor()) != 1;
  if (!is_closed_) SSL_set_accept_state(tls_.get());
}

size_t Channel::read(std::span<char> into) {
  if (is_closed_) return 0;
  if (!tls_) return after_plain_call(recv(descriptor(), into.data(), into.size(), 0));
  ERR_clear_error();
  const size_t count =
      after_tls_call(SSL_read(tls_.get(), into.data(), static_cast<int>(into.size())));
  must_write_to_read_ = count == 0 && SSL_want_write(tls_.get());
  return count;
}

size_t Channel::write(std::string_view bytes) {
  if (is_closed_ || bytes.empty()) return 0;
  if (!tls_) return after_plain_call(send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
  ERR_clear_error();
  return after_tls_call(SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

size_t Channel::after_plain_call(ssize_t result) {
  if (result > 0) return result;
  is_closed_ = result == 0 || (errno != EAGAIN && errno != EINTR);
  return 0;
}

size_t Channel::after_tls_call(int result) {
  if (result > 0) return result;
  const int error = SSL_get_error(tls_.get(), result);
  is_closed_ = error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE;
  if (error == SSL_ERROR_SSL && SSL_is_init_finished(tls_.get()) == 0) {
    const char* reason = ERR_reason_error_string(ERR_peek_error());
    handshake_failure_ = reason != nullptr ? reason : "OpenSSL gives no reason";
  }
  return 0;
}

}  // namespace grotto

#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>

#include "base/file.h"

namespace grotto {

// A connected socket that never blocks, in plaintext or as the server's end of TLS.
class Channel {
 public:
  // TLS hands over a whole record only if there is room for it, and poll cannot see a leftover.
  static constexpr size_t kLeastReadSize = 16 * kKiB;

  explicit Channel(Descriptor socket, SSL_CTX* tls = nullptr);

  // Each returns how many bytes it moved, which is 0 if it would have to wait or if it has closed.
  size_t read(std::span<char> into);
  size_t write(std::string_view bytes);

  int descriptor() const { return socket_.number(); }
  bool is_closed() const { return is_closed_; }
  bool must_write_to_read() const { return must_write_to_read_; }  // As in a TLS handshake.
  const std::string& handshake_failure() const { return handshake_failure_; }

 private:
  size_t after_plain_call(ssize_t result);
  size_t after_tls_call(int result);

  Descriptor socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  bool is_closed_ = false;
  bool must_write_to_read_ = false;
  std::string handshake_failure_;
};

}  // namespace grotto

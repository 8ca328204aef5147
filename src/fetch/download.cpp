#include "fetch/download.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/file.h"

namespace grotto::fetch {
namespace {

namespace fs = std::filesystem;

constexpr long kSecondsOfSilence = 60;
constexpr int kMostFruitlessTries = 4;

// libcurl knows only where its builder kept the certificate authorities. OpenSSL's own places
// are this machine's, and SSL_CERT_FILE overrides them.
CURLcode trust_this_machine(CURL* /*curl*/, void* context, void* /*unused*/) {
  return SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(context)) == 1
             ? CURLE_OK
             : CURLE_SSL_CACERT_BADFILE;
}

Error cannot_write(const fs::path& path) {
  return {Cause::host, "{}: cannot write it: {}", path.string(),
          std::system_category().message(errno)};
}

// One request, for the rest of the file.
class Transfer {
 public:
  Transfer(const std::string& url, const fs::path& path, const Progress& progress)
      : url_(url),
        path_(path),
        progress_(progress),
        file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666)) {
    if (file_.number() < 0) throw cannot_write(path);
    if (!curl_) throw std::bad_alloc();
    size_ = fs::file_size(path);
    configure();
  }

  // Returns why the file is not whole yet, if another try may help. Any other failure throws.
  std::optional<std::string> run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    const bool has_all_already = status() == 416 && size_ > 0;
    if (code == CURLE_OK || has_all_already) {
      if (fsync(file_.number()) != 0) throw cannot_write(path_);
      return std::nullopt;
    }
    std::string reason =
        fmt::format("{}: {}", url_, message_[0] != 0 ? message_.data() : curl_easy_strerror(code));
    const bool is_refused = code == CURLE_HTTP_RETURNED_ERROR && status() < 500 && status() != 429;
    if (is_refused || code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_URL_MALFORMAT ||
        code == CURLE_UNSUPPORTED_PROTOCOL) {
      throw Error(Cause::host, "{}", reason)
          .with_fix("name a working gateway in IPFS_GATEWAY, such as https://HOST/ipfs/");
    }
    return reason;
  }

 private:
  void configure() {
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(curl_.get(), option, value);
    };
    set(CURLOPT_URL, url_.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "grotto");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kSecondsOfSilence);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kSecondsOfSilence);
    set(CURLOPT_BUFFERSIZE, 512L * 1024);
    set(CURLOPT_CAINFO, nullptr);
    set(CURLOPT_SSL_CTX_FUNCTION, &trust_this_machine);
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_WRITEFUNCTION, &on_data);
    set(CURLOPT_WRITEDATA, this);
    if (size_ > 0) set(CURLOPT_RANGE, fmt::format("{}-", size_).c_str());
  }

  long status() const {
    long number = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &number);
    return number;
  }

  // An exception must not pass through libcurl, which is C.
  static size_t on_data(char* data, size_t /*one*/, size_t count, void* transfer) {
    auto& self = *static_cast<Transfer*>(transfer);
    try {
      if (!self.total_) self.begin_body();
      self.store({data, count});
      return count;
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  }

  void begin_body() {
    if (status() != 206) {  // The server sends the whole file, whatever was asked.
      if (ftruncate(file_.number(), 0) != 0) throw cannot_write(path_);
      size_ = 0;
    }
    curl_off_t stated = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &stated);
    const uint64_t to_come = std::max<curl_off_t>(stated, 0);
    if (const uint64_t free = fs::space(path_).available; to_come > free) {
      throw Error(Cause::host, "{}: the download needs {} more, and only {} is free",
                  path_.parent_path().string(), format_size(to_come), format_size(free))
          .with_fix("free some space, or name a folder on a larger disk with --params-dir");
    }
    total_ = to_come > 0 ? size_ + to_come : 0;
  }

  void store(std::string_view data) {
    while (!data.empty()) {
      const ssize_t count = write(file_.number(), data.data(), data.size());
      if (count < 0) throw cannot_write(path_);
      size_ += count;
      data.remove_prefix(count);
    }
    progress_(size_, total_.value_or(0));
  }

  const std::string& url_;
  const fs::path& path_;
  const Progress& progress_;
  Descriptor file_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  uint64_t size_ = 0;
  std::optional<uint64_t> total_;  // Known once the body begins. Zero if the server does not say.
  std::exception_ptr failure_;
};

}  // namespace

void download(const std::string& url, const fs::path& path, const Progress& progress) {
  uint64_t furthest = 0;
  int fruitless_tries = 0;
  while (const auto reason = Transfer(url, path, progress).run()) {
    const uint64_t size = fs::file_size(path);
    fruitless_tries = size > furthest ? 0 : fruitless_tries + 1;
    furthest = std::max(furthest, size);
    if (fruitless_tries == kMostFruitlessTries) {
      throw Error(Cause::host, "{}", *reason)
          .with_fix(
              "run the command again, which goes on where this one stopped, or name another "
              "gateway in IPFS_GATEWAY");
    }
    std::this_thread::sleep_for(std::chrono::seconds(fruitless_tries));
  }
}

}  // namespace grotto::fetch

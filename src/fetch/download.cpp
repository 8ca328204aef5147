#include "fetch/download.h"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <memory>
#include <optional>
#include <thread>
#include <variant>

#include "base/error.h"
#include "base/os/file.h"
#include "fetch/authorities.h"
#include "fetch/shared_folder.h"

namespace grotto::fetch {
namespace {

namespace fs = std::filesystem;

constexpr long kSecondsOfSilence = 60;
constexpr int kMostFruitlessTries = 4;

Error cannot_write(const fs::path& path) {
  return Error(Cause::host, "{}: cannot write it: {}", path.string(),
               std::system_category().message(errno))
      .with_fix("check its owner and its disk, and run the command again");
}

// libcurl's messages name a host, but do not always say that it is a proxy's.
std::string hint_of_proxy(std::string_view url) {
  const bool is_tls = url.starts_with("https:");
  for (const char* name : {is_tls ? "https_proxy" : "http_proxy",
                           is_tls ? "HTTPS_PROXY" : "http_proxy", "all_proxy", "ALL_PROXY"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0')
      return fmt::format(" ({} names a proxy, which may be at fault)", name);
  }
  return "";
}

// Why a request left the file unfinished.
struct Setback {
  std::string reason;
  bool may_pass = true;
};

// One request, for the rest of the file. A reply may start before that, since some servers always
// send the whole file. Its bytes are then compared with those held, and only what follows is
// stored.
class Transfer {
 public:
  Transfer(const std::string& url, const fs::path& path, const Progress& progress)
      : url_(url),
        path_(path),
        progress_(progress),
        file_(open_shared_file(path, Writers::owner_alone)) {
    if (file_.number() < 0) throw cannot_write(path);
    if (!curl_) throw std::bad_alloc();
    size_ = fs::file_size(path);
    configure();
  }

  // Throws if the fault is on this machine.
  std::variant<Download::End, Setback> run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (code == CURLE_OK && !position_) begin_body();
    if (has_stray_body_)
      return setback(
          fmt::format("its reply, with status {}, is not the part that was asked for", status()));
    if (differs_) return total_ >= size_ ? Download::End::other_file : Download::End::shorter_file;

    const bool has_nothing_more = status() == 416 && size_ > 0;
    if (code != CURLE_OK && !has_nothing_more) return setback_of(code);
    if (position_ && *position_ < total_)
      return setback(fmt::format("its reply ended at byte {} of {}", *position_, total_));
    if (position_ && *position_ < size_) return Download::End::shorter_file;
    if (fsync(file_.number()) != 0) throw cannot_write(path_);
    return total_ > 0 || has_nothing_more ? Download::End::complete : Download::End::maybe_cut;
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
    trust_system_authorities(curl_.get());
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

  std::string last_url() const {
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_EFFECTIVE_URL, &url);
    return url != nullptr ? url : url_;
  }

  Setback setback(std::string reason) const {
    long redirects = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    if (redirects > 0) reason = fmt::format("it redirects to {}: {}", last_url(), reason);
    return {std::move(reason)};
  }

  Setback setback_of(CURLcode code) const {
    std::string reason = message_[0] != 0 ? message_.data() : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
      reason += " (SSL_CERT_FILE names the authorities to trust)";
    if (status() == 0 || status() == 407) reason += hint_of_proxy(last_url());
    const bool is_refused = code == CURLE_HTTP_RETURNED_ERROR && status() >= 400 &&
                            status() < 500 && status() != 408 && status() != 429;
    Setback result = setback(std::move(reason));
    result.may_pass = !is_refused && code != CURLE_PEER_FAILED_VERIFICATION &&
                      code != CURLE_URL_MALFORMAT && code != CURLE_UNSUPPORTED_PROTOCOL;
    return result;
  }

  // An exception must not pass through libcurl, which is C. A short count ends the transfer.
  static size_t on_data(char* data, size_t /*one*/, size_t count, void* transfer) {
    auto& self = *static_cast<Transfer*>(transfer);
    try {
      if (!self.position_) self.begin_body();
      if (!self.has_stray_body_) self.take({data, count});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return self.failure_ || self.has_stray_body_ || self.differs_ ? 0 : count;
  }

  void begin_body() {
    uint64_t start = 0;
    curl_header* range = nullptr;
    if (status() == 200) {
      curl_off_t stated = 0;
      curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &stated);
      total_ = std::max<curl_off_t>(stated, 0);
    } else {
      has_stray_body_ =
          status() != 206 ||
          curl_easy_header(curl_.get(), "Content-Range", 0, CURLH_HEADER, -1, &range) !=
              CURLHE_OK ||
          std::sscanf(range->value, "bytes %" SCNu64 "-%*[0-9]/%" SCNu64, &start, &total_) < 1 ||
          start > size_;
    }
    position_ = start;
    if (!has_stray_body_) check_free_space(left_after(total_, size_));
  }

  void check_free_space(uint64_t to_come) const {
    if (const uint64_t free = fs::space(path_).available; to_come > free) {
      throw Error(Cause::host, "{}: the download needs {} more, and only {} is free",
                  path_.parent_path().string(), format_size(to_come), format_size(free))
          .with_fix("free some space, or name a folder on a larger disk with --params-dir");
    }
  }

  void take(std::string_view data) {
    const std::string_view again = data.substr(0, left_after(size_, *position_));
    differs_ = !again.empty() && !is_held(again);
    if (differs_) return;
    store(data.substr(again.size()));
    *position_ += data.size();
    progress_(*position_, total_ > 0 ? std::max(total_, *position_) : 0);
  }

  bool is_held(std::string_view data) const {
    return in_context(path_.string(), [&] {
      return as_text(InputFile(path_).read(*position_, data.size())) == data;
    });
  }

  void store(std::string_view data) {
    while (!data.empty()) {
      const ssize_t count = write(file_.number(), data.data(), data.size());
      if (count < 0) throw cannot_write(path_);
      size_ += count;
      data.remove_prefix(count);
    }
  }

  const std::string& url_;
  const fs::path& path_;
  const Progress& progress_;
  Descriptor file_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  uint64_t size_ = 0;
  std::optional<uint64_t> position_;  // In the file, of the body's next byte, once the body begins.
  uint64_t total_ = 0;                // The whole file's size. Zero if the server does not say.
  bool has_stray_body_ = false;       // The body is not the file, or has no known place in it.
  bool differs_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Download download(const std::string& url, const fs::path& path, const Progress& progress) {
  std::vector<std::string> reasons;
  for (int fruitless_tries = 0;;) {
    const uint64_t size_before = fs::exists(path) ? fs::file_size(path) : 0;
    const auto result = Transfer(url, path, progress).run();
    if (const auto* end = std::get_if<Download::End>(&result)) return {*end, size_before};

    const auto& setback = std::get<Setback>(result);
    fruitless_tries = fs::file_size(path) > size_before ? 0 : fruitless_tries + 1;
    if (fruitless_tries == 0) reasons.clear();
    if (std::ranges::count(reasons, setback.reason) == 0) reasons.push_back(setback.reason);
    if (!setback.may_pass || fruitless_tries == kMostFruitlessTries)
      throw Error(Cause::host, "{}", fmt::join(reasons, ", and then "));
    std::this_thread::sleep_for(std::chrono::seconds(fruitless_tries));
  }
}

}  // namespace grotto::fetch

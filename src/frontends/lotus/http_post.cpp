#include "frontends/lotus/http_post.h"

#include <curl/curl.h>

#include <memory>

#include "base/error.h"
#include "base/os/file.h"
#include "fetch/authorities.h"

namespace grotto::lotus {
namespace {

constexpr int kMostRedirects = 10;
constexpr long kSecondsToConnect = 5;

template <class T>
using CurlOwned = std::unique_ptr<T, void (*)(T*)>;

std::string part_of(const std::string& url, CURLUPart which) {
  const CurlOwned<CURLU> parsed(curl_url(), curl_url_cleanup);
  char* part = nullptr;
  if (parsed && curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK)
    curl_url_get(parsed.get(), which, &part, 0);
  const CurlOwned<void> owned(part, curl_free);
  return part == nullptr ? "" : to_lower(part);
}

bool may_take_token(const std::string& from, const std::string& to) {
  return part_of(from, CURLUPART_HOST) == part_of(to, CURLUPART_HOST) &&
         (part_of(from, CURLUPART_SCHEME) == "http" || part_of(to, CURLUPART_SCHEME) == "https");
}

// One request and its response.
class Hop {
 public:
  Hop(const HttpPost& post, const std::string& url, bool has_token) : post_(post) {
    if (!curl_) throw std::bad_alloc();
    add_header("Content-Type: application/json");
    add_header("Expect:");
    if (has_token) add_header(fmt::format("Authorization: Bearer {}", post.token));
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PROXY, "");  // A proxy that is set for downloads must not be sent the token.
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(post.body.size()));
    set(CURLOPT_POSTFIELDS, post.body.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kSecondsToConnect);
    if (post.time_limit)
      set(CURLOPT_TIMEOUT_MS, static_cast<long>(to_milliseconds(*post.time_limit)));
    fetch::trust_system_authorities(curl_.get());
    set(CURLOPT_WRITEFUNCTION, &on_data);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &on_progress);
    set(CURLOPT_XFERINFODATA, this);
  }

  HttpResponse run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (code == CURLE_OK) return {info<long>(CURLINFO_RESPONSE_CODE), std::move(body_)};
    if (code == CURLE_OUT_OF_MEMORY || has_lacked_descriptor())
      throw Error(Cause::overloaded, "this process is short of memory or descriptors");
    if (code == CURLE_WRITE_ERROR) return {0, "its answer is too long"};
    if (code == CURLE_COULDNT_CONNECT) return {0, "cannot connect"};
    return {0, fmt::format("no answer ({})", curl_easy_strerror(code))};
  }

  // Null unless the response was a redirect.
  const char* next_url() const { return info<char*>(CURLINFO_REDIRECT_URL); }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(curl_.get(), option, value); }

  template <class T>
  T info(CURLINFO which) const {
    T value{};
    curl_easy_getinfo(curl_.get(), which, &value);
    return value;
  }

  void add_header(const std::string& line) {
    curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  // libcurl reports a socket that it could not make as a server that could not be reached.
  static bool has_lacked_descriptor() {
    return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).number() < 0;
  }

  static size_t on_data(char* data, size_t /*one*/, size_t count, void* hop) {
    auto& self = *static_cast<Hop*>(hop);
    return self.body_.append(data, count).size() <= self.post_.longest_response ? count : 0;
  }

  static int on_progress(void* hop, curl_off_t /*to_get*/, curl_off_t /*got*/,
                         curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    return static_cast<Hop*>(hop)->post_.is_abandoned() ? 1 : 0;
  }

  const HttpPost& post_;
  std::string body_;
  CurlOwned<curl_slist> headers_{nullptr, curl_slist_free_all};
  CurlOwned<CURL> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

// libcurl's own following would drop the token at another port of the same host, where Lotus's
// client keeps it.
HttpResponse HttpPost::send() const {
  std::string next = url;
  bool has_token = !token.empty();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Hop hop(*this, next, has_token);
    HttpResponse response = hop.run();
    if (response.status == 0 || hop.next_url() == nullptr) return response;
    has_token = has_token && may_take_token(next, hop.next_url());
    next = hop.next_url();
  }
  return {0, fmt::format("it redirects more than {} times", kMostRedirects)};
}

}  // namespace grotto::lotus

#pragma once

#include <curl/curl.h>
#include <openssl/ssl.h>

namespace grotto::fetch {

// libcurl knows only where its builder kept the certificate authorities. OpenSSL's own places
// are this machine's, and SSL_CERT_FILE overrides them.
inline void trust_system_authorities(CURL* curl) {
  const curl_ssl_ctx_callback load = [](CURL* /*curl*/, void* context, void* /*unused*/) {
    const bool has_loaded = SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(context)) == 1;
    return has_loaded ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
  };
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, load);
}

}  // namespace grotto::fetch

#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "api/proving.pb.h"
#include "api/steering.pb.h"
#include "api/timeline.pb.h"
#include "base/time.h"
#include "cli/command.h"

namespace grpc {
class Channel;
}

namespace grotto::cli {

// Calls a daemon. A call that fails as a call throws, except `prove`, which reports it as FAILED.
class Client {
 public:
  // As cuzk-bench takes it: http://HOST:PORT, HOST:PORT or unix://PATH. Or https://HOST:PORT.
  std::string address = "http://127.0.0.1:9820";

  // Files for an https:// address. They are read when a channel is made.
  struct Tls {
    std::optional<std::string> ca;  // By default, the system's authorities.
    std::optional<std::string> cert;
    std::optional<std::string> key;
    std::optional<std::string> token_file;

    void declare(Command command);
  } tls;

  std::optional<Clock::duration> timeout;  // After which a call hangs up.

  // The one channel of this client and its copies, made at the first call.
  struct Connection {
    std::mutex mutex;
    std::shared_ptr<grpc::Channel> channel;
  };
  std::shared_ptr<Connection> connection = std::make_shared<Connection>();

  cuzk::v1::AwaitProofResponse prove(const cuzk::v1::ProveRequest& request) const;
  void submit(const cuzk::v1::SubmitProofRequest& request) const;
  cuzk::v1::AwaitProofResponse await(const std::string& job_id) const;
  void cancel(const std::string& job_id) const;
  cuzk::v1::GetStatusResponse status() const;
  std::string metrics() const;
  cuzk::v1::PreloadSrsResponse preload(const std::string& circuit_id) const;
  cuzk::v1::EvictSrsResponse evict(const std::string& circuit_id) const;
  v1::Timeline timeline() const;

  v1::JobList jobs() const;
  v1::JobList cancel_job(const std::string& id) const;
  v1::KeyList keys() const;
  v1::PauseState set_paused(const std::optional<std::string>& gpu, bool is_paused) const;

  // These two are empty from cuzk, and from a Grotto that lacks the call.
  v1::LotusStatus lotus_status() const;
  v1::ReadinessReport readiness() const;
};

}  // namespace grotto::cli

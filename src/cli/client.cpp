#include "cli/client.h"

#include <grpcpp/create_channel.h>

#include <regex>

#include "api/message_text.h"
#include "api/proving.grpc.pb.h"
#include "api/request_message.h"
#include "api/steering.grpc.pb.h"
#include "api/timeline.grpc.pb.h"
#include "base/error.h"
#include "cli/commands.h"
#include "service/config/config_values.h"
#include "service/net/credentials.h"

namespace grotto::cli {
namespace {

namespace api = cuzk::v1;
using Proving = api::ProvingEngine::Stub;
using Steering = v1::Steering::Stub;

std::string target_of(const std::string& address) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (address.starts_with(scheme))
      return address.substr(scheme.size(), address.find('/', scheme.size()) - scheme.size());
  }
  return address.starts_with("unix://") ? "unix:" + address.substr(7) : address;
}

std::shared_ptr<grpc::ChannelCredentials> credentials_of(const Client& client) {
  const auto& [ca, cert, key, token_file] = client.tls;
  if (!client.address.starts_with("https://")) {
    if (ca || cert || key || token_file)
      throw bad_input("--tls-ca, --tls-cert, --tls-key and --token-file need an https:// address");
    return grpc::InsecureChannelCredentials();
  }
  if (cert.has_value() != key.has_value()) throw bad_input("--tls-cert and --tls-key go together");

  grpc::SslCredentialsOptions options;
  if (ca) options.pem_root_certs = read_certificates(*ca);
  if (cert) options.pem_cert_chain = read_certificates(*cert);
  if (key) options.pem_private_key = read_private_key(*key, options.pem_cert_chain);
  if (!token_file) return grpc::SslCredentials(options);
  return grpc::CompositeChannelCredentials(grpc::SslCredentials(options),
                                           grpc::AccessTokenCredentials(read_token(*token_file)));
}

Cause cause_of(grpc::StatusCode code) {
  if (code == grpc::INVALID_ARGUMENT || code == grpc::NOT_FOUND) return Cause::bad_input;
  if (code == grpc::UNIMPLEMENTED) return Cause::unsupported;
  if (code == grpc::FAILED_PRECONDITION) return Cause::bad_key;
  return code == grpc::RESOURCE_EXHAUSTED ? Cause::overloaded : Cause::host;
}

bool has_failed(grpc::Channel& channel) {
  return channel.GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_TRANSIENT_FAILURE;
}

// A channel that has failed refuses calls until its next attempt to connect, so it is replaced.
std::shared_ptr<grpc::Channel> channel_of(const Client& client) {
  const std::scoped_lock lock(client.connection->mutex);
  std::shared_ptr<grpc::Channel>& channel = client.connection->channel;
  if (channel && !has_failed(*channel)) return channel;
  const std::string target = target_of(client.address);
  // gRPC would take a lone number for a host's name, and wrap a port that is too large. Parsing the
  // address as the configuration does throws for both.
  if (std::regex_match(target, std::regex(R"(([^/]*:)?\d+)"))) parse_socket_path(target);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageSize);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // Or it would inherit the failure.
  channel = grpc::CreateCustomChannel(target, credentials_of(client), arguments);
  return channel;
}

// A call that could not connect is tried once more. gRPC 1.51 can fail a process's first sound
// connection with ENOENT, because it takes a lock between calling connect and reading errno.
template <class Stub, class Request, class Response>
Response call(const Client& client,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request = {}) {
  const auto start = std::chrono::system_clock::now();
  for (bool is_last_try = false;; is_last_try = true) {
    const std::shared_ptr<grpc::Channel> channel = channel_of(client);
    grpc::ClientContext context;
    if (client.timeout) context.set_deadline(start + *client.timeout);
    Response response;
    const grpc::Status status = (Stub(channel).*method)(&context, request, &response);
    if (status.ok()) return response;
    if (status.error_code() != grpc::UNAVAILABLE || !has_failed(*channel))
      throw Error(cause_of(status.error_code()), "{}: {}", client.address, status.error_message());
    if (is_last_try) {
      throw Error(Cause::host, "{}: {}; check that a daemon runs at that address", client.address,
                  status.error_message());
    }
  }
}

template <class Method>
auto call_if_known(const Client& client, Method method) -> decltype(call(client, method)) {
  try {
    return call(client, method);
  } catch (const Error& error) {
    if (error.cause() == Cause::unsupported) return {};
    throw;
  }
}

template <class Method, class... Request>
auto steer(const Client& client, Method method, const Request&... request) {
  try {
    return call(client, method, request...);
  } catch (const Error& error) {
    if (error.cause() != Cause::unsupported) throw;
    throw Error(Cause::unsupported,
                "the daemon at {} lacks this command: it is cuzk, or an older Grotto",
                client.address);
  }
}

// A daemon's own error begins with what the caller should do about it, and gRPC's does not.
std::string advice_on(const Client& client, const Error& error) {
  const std::string message = error.what();
  const std::string from = client.address + ": ";
  const std::string advice = describe_failure(Error(error.cause(), ""));
  if (!message.starts_with(from + advice)) return advice + message;
  return advice + from + message.substr(from.size() + advice.size());
}

}  // namespace

void Client::Tls::declare(Command command) {
  command.option("--tls-ca", ca, "For https://, the authority that vouches for the daemon");
  command.option("--tls-cert", cert, "For https://, this client's certificate");
  command.option("--tls-key", key, "For https://, that certificate's private key");
  command.option("--token-file", token_file, "For https://, a file with the daemon's token");
}

SharedClient add_client(Command command) {
  auto client = std::make_shared<Client>();
  command.option("-a,--addr", client->address, "The daemon's address [" + client->address + "]");
  client->tls.declare(command);
  return client;
}

api::AwaitProofResponse Client::prove(const api::ProveRequest& request) const {
  try {
    return call(*this, &Proving::Prove, request).result();
  } catch (const Error& error) {
    api::AwaitProofResponse failure;
    failure.set_job_id(request.submit().request_id());
    failure.set_status(api::AwaitProofResponse::FAILED);
    failure.set_error_message(advice_on(*this, error));
    return failure;
  }
}

void Client::submit(const api::SubmitProofRequest& request) const {
  call(*this, &Proving::SubmitProof, request);
}

api::AwaitProofResponse Client::await(const std::string& job_id) const {
  api::AwaitProofRequest request;
  request.set_job_id(job_id);
  return call(*this, &Proving::AwaitProof, request);
}

void Client::cancel(const std::string& job_id) const {
  api::CancelProofRequest request;
  request.set_job_id(job_id);
  call(*this, &Proving::CancelProof, request);
}

api::GetStatusResponse Client::status() const { return call(*this, &Proving::GetStatus); }

std::string Client::metrics() const { return call(*this, &Proving::GetMetrics).prometheus_text(); }

api::PreloadSrsResponse Client::preload(const std::string& circuit_id) const {
  api::PreloadSrsRequest request;
  request.set_circuit_id(circuit_id);
  return call(*this, &Proving::PreloadSRS, request);
}

api::EvictSrsResponse Client::evict(const std::string& circuit_id) const {
  api::EvictSrsRequest request;
  request.set_circuit_id(circuit_id);
  return call(*this, &Proving::EvictSRS, request);
}

v1::Timeline Client::timeline() const { return call(*this, &v1::Introspection::Stub::GetTimeline); }

v1::JobList Client::jobs() const { return steer(*this, &Steering::ListJobs); }

v1::JobList Client::cancel_job(const std::string& id) const {
  v1::CancelJobRequest request;
  request.set_id(as_utf8(id));
  return steer(*this, &Steering::CancelJob, request);
}

v1::KeyList Client::keys() const { return steer(*this, &Steering::ListKeys); }

v1::PauseState Client::set_paused(const std::optional<std::string>& gpu, bool is_paused) const {
  v1::PauseRequest request;
  if (gpu) request.set_gpu(as_utf8(*gpu));
  return steer(*this, is_paused ? &Steering::Pause : &Steering::Resume, request);
}

v1::LotusStatus Client::lotus_status() const {
  return call_if_known(*this, &v1::Introspection::Stub::GetLotusStatus);
}

v1::ReadinessReport Client::readiness() const {
  return call_if_known(*this, &v1::Introspection::Stub::GetReadiness);
}

}  // namespace grotto::cli

#include "cli/client.h"

#include <grpcpp/create_channel.h>

#include "api/proving.grpc.pb.h"
#include "api/request_message.h"
#include "api/timeline.grpc.pb.h"
#include "base/error.h"
#include "cli/commands.h"

namespace grotto::cli {
namespace {

namespace api = cuzk::v1;
using Proving = api::ProvingEngine::Stub;

template <class Stub, class Request, class Response>
Response call(const std::string& address,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request = {}) {
  std::string target = address;
  if (target.starts_with("http://")) target = target.substr(7, target.find('/', 7) - 7);
  if (target.starts_with("unix://")) target = "unix:" + target.substr(7);

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageSize);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL,
                   1);  // A small call need not queue behind a large one.
  Stub stub(grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments));

  grpc::ClientContext context;
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) throw Error(Cause::system, "{}: {}", address, status.error_message());
  return response;
}

}  // namespace

SharedClient add_client(Command command) {
  auto client = std::make_shared<Client>();
  command.option("-a,--addr", client->address, "The daemon's address [" + client->address + "]");
  return client;
}

api::AwaitProofResponse Client::prove(const api::ProveRequest& request) const {
  try {
    return call(address, &Proving::Prove, request).result();
  } catch (const Error& error) {
    api::AwaitProofResponse failure;
    failure.set_job_id(request.submit().request_id());
    failure.set_status(api::AwaitProofResponse::FAILED);
    failure.set_error_message(error.what());
    return failure;
  }
}

api::GetStatusResponse Client::status() const { return call(address, &Proving::GetStatus); }

std::string Client::metrics() const {
  return call(address, &Proving::GetMetrics).prometheus_text();
}

api::PreloadSrsResponse Client::preload(const std::string& circuit_id) const {
  api::PreloadSrsRequest request;
  request.set_circuit_id(circuit_id);
  return call(address, &Proving::PreloadSRS, request);
}

v1::Timeline Client::timeline() const {
  return call(address, &v1::Introspection::Stub::GetTimeline);
}

}  // namespace grotto::cli

#include "frontends/grpc/reflection.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>

#include <optional>

#include "base/bytes.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

constexpr size_t kLongestQuestion = 4 * kKiB;  // It holds one name.

std::unique_ptr<grpc::Server> server_that_lists(std::initializer_list<grpc::Service*> services) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Error(Cause::host, "the gRPC library cannot start its server");
  return server;
}

// A stream of questions, each of which is passed on as a call of its own.
class Questions final : public grpc::ServerGenericBidiReactor {
 public:
  Questions(grpc::GenericStub& stub, std::string method) : stub_(stub), method_(std::move(method)) {
    StartRead(&question_);
  }

 private:
  void OnReadDone(bool has_question) override {
    if (!has_question) return Finish(grpc::Status::OK);
    if (const size_t size = question_.Length(); size > kLongestQuestion)
      return Finish(status_of(bad_input("the request is far too long, at {} bytes", size)));
    answer_.Clear();
    stub_.UnaryCall(&context_.emplace(), method_, {}, &question_, &answer_,
                    [this](const grpc::Status& status) {
                      if (answer_.Valid()) return StartWrite(&answer_);
                      // The service hangs up in silence on a question that it cannot parse.
                      Finish(status.ok() ? ProtocolFailure::malformed().status() : status);
                    });
  }

  void OnWriteDone(bool is_sent) override {
    is_sent ? StartRead(&question_) : Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

  grpc::GenericStub& stub_;
  const std::string method_;
  std::optional<grpc::ClientContext> context_;
  grpc::ByteBuffer question_;
  grpc::ByteBuffer answer_;
};

struct WithoutPlugins final : grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->clear();
  }
};

}  // namespace

Reflection::Reflection(std::initializer_list<grpc::Service*> listed)
    : server_(server_that_lists(listed)), stub_(server_->InProcessChannel({})) {}

void Reflection::leave_out_of(grpc::ServerBuilder& builder) {
  builder.SetOption(std::make_unique<WithoutPlugins>());
}

grpc::ServerGenericBidiReactor* Reflection::start_call(const std::string& method) {
  return new Questions(stub_, method);
}

}  // namespace grotto

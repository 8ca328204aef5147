#pragma once

#include <future>

#include "frontends/grpc/intake.h"
#include "frontends/grpc/reflection.h"
#include "service/prover_state.h"

namespace grotto {

// When a method's request is read.
enum class Route : uint8_t {
  upload,  // It carries vanilla proofs, so it waits for a turn.
  small,   // At once.
  probe,   // At once, but never on the TLS port, where it may come from a stranger.
};

void parse_message(grpc::ByteBuffer& bytes, google::protobuf::Message& message);

// Takes each call to its handler: it has the request read, checked, counted in the budget and
// parsed. Each handler runs on a thread of its own, because some wait for a GPU's driver, and gRPC
// has only a few threads. A handler that throws fails its call.
class Router final : public grpc::CallbackGenericService {
 public:
  Router(ProverState& state, Intake& intake, Reflection& reflection)
      : state_(state), intake_(intake), reflection_(reflection) {}

  // `serve` finds the request's bytes in the call.
  void add(std::string_view service, std::string_view method, Route route, Call::Handler serve) {
    methods_[fmt::format("/{}/{}", service, method)] = {route, std::move(serve)};
  }

  // `handle` takes a Request&, the Reservation& that was made for it, and the call.
  template <class Request>
  void add(std::string_view service, std::string_view method, Route route, auto handle) {
    add(service, method, route, [this, handle](const Call::Pointer& call) {
      Request request;
      Reservation memory = receive(*call, request);
      handle(request, memory, call);
    });
  }

  // For a small request, to which `answer` returns the reply.
  template <class Request>
  void add(std::string_view service, std::string_view method, auto answer) {
    add<Request>(service, method, Route::small,
                 [answer](const Request& request, Reservation& /*memory*/,
                          const Call::Pointer& call) { call->reply(answer(request)); });
  }

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override;

 private:
  struct Method {
    Route route;
    Call::Handler serve;
  };

  void start_handler(const Method& method, const Call::Pointer& call);
  Reservation receive(Call& call, google::protobuf::Message& request);

  ProverState& state_;
  Intake& intake_;
  Reflection& reflection_;
  std::map<std::string, Method> methods_;
  // Protobuf copies a long field as it grows, so each lane parses one request at a time.
  PerLane<std::mutex> parse_mutexes_;
  std::mutex handlers_mutex_;
  std::list<std::future<void>> handlers_;
};

}  // namespace grotto

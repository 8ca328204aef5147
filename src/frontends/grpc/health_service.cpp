#include "frontends/grpc/health_service.h"

#include "api/health.grpc.pb.h"
#include "api/proving.grpc.pb.h"

namespace grotto {
namespace {

using Verdict = grpc::health::v1::HealthCheckResponse;

Verdict verdict_of(Verdict::ServingStatus status) {
  Verdict verdict;
  verdict.set_status(status);
  return verdict;
}

// A request that was not read, or is too long to hold only a name, asks about the whole daemon.
bool asks_about_us(Call& call) {
  grpc::ByteBuffer bytes = call.take_request();
  grpc::health::v1::HealthCheckRequest request;
  if (bytes.Length() > 0 && bytes.Length() <= kKiB) parse_message(bytes, request);
  return request.service().empty() ||
         request.service() == cuzk::v1::ProvingEngine::service_full_name();
}

}  // namespace

void HealthService::add_routes(Router& router) {
  const std::string_view service = grpc::health::v1::Health::service_full_name();
  router.add(service, "Check", Route::probe, std::bind_front(&HealthService::check, this));
  router.add(service, "Watch", Route::small, std::bind_front(&HealthService::watch, this));
}

void HealthService::report_not_serving() {
  const std::scoped_lock lock(mutex_);
  is_serving_ = false;
  for (const Call::Pointer& call : watchers_.take()) call->send(verdict_of(Verdict::NOT_SERVING));
}

void HealthService::check(const Call::Pointer& call) {
  if (!asks_about_us(*call)) return call->fail({grpc::StatusCode::NOT_FOUND, "no such service"});
  const std::scoped_lock lock(mutex_);
  call->reply(verdict_of(is_serving_ ? Verdict::SERVING : Verdict::NOT_SERVING));
}

void HealthService::watch(const Call::Pointer& call) {
  if (!asks_about_us(*call)) return call->send(verdict_of(Verdict::SERVICE_UNKNOWN));
  const std::scoped_lock lock(mutex_);
  call->send(verdict_of(is_serving_ ? Verdict::SERVING : Verdict::NOT_SERVING));
  watchers_.add(call);
}

}  // namespace grotto

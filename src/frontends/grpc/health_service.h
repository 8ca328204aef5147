#pragma once

#include "frontends/grpc/audience.h"
#include "frontends/grpc/router.h"

namespace grotto {

// The handlers of grpc.health.v1.Health. gRPC has its own, but they take four times a request's
// size in memory outside the quota, and Check is open to callers with no token.
class HealthService {
 public:
  void add_routes(Router& router);
  void report_not_serving();

 private:
  void check(const Call::Pointer& call);
  void watch(const Call::Pointer& call);

  std::mutex mutex_;  // Keeps a watcher from hearing its two statuses out of order.
  bool is_serving_ = true;
  Audience watchers_;
};

}  // namespace grotto

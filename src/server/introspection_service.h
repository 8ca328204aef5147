#pragma once

#include "api/timeline.grpc.pb.h"
#include "server/reports.h"

namespace grotto {

class IntrospectionService final : public v1::Introspection::Service {
 public:
  explicit IntrospectionService(const ProverState& state) : state_(state) {}

  grpc::Status GetTimeline(grpc::ServerContext* /*context*/,
                           const v1::GetTimelineRequest* /*request*/,
                           v1::Timeline* response) override {
    *response = timeline_message(state_);
    return grpc::Status::OK;
  }

 private:
  const ProverState& state_;
};

}  // namespace grotto

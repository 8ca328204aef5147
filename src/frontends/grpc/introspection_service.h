#pragma once

#include "api/timeline.grpc.pb.h"
#include "frontends/grpc/call_failure.h"
#include "frontends/grpc/upload_store.h"
#include "service/introspection.h"

namespace grotto {

class IntrospectionService final : public v1::Introspection::Service {
 public:
  IntrospectionService(const ProverState& state, UploadStore& uploads)
      : state_(state), uploads_(uploads) {}

  grpc::Status GetTimeline(grpc::ServerContext* /*context*/, const v1::GetTimelineRequest* received,
                           v1::Timeline* response) override {
    return guarded([&] {
      v1::GetTimelineRequest request = *received;
      uploads_.claim(request);
      *response = timeline_message(state_);
    });
  }

  grpc::Status GetLotusStatus(grpc::ServerContext* /*context*/,
                              const v1::GetLotusStatusRequest* received,
                              v1::LotusStatus* response) override {
    return guarded([&] {
      v1::GetLotusStatusRequest request = *received;
      uploads_.claim(request);
      *response = lotus_message(state_.lotus.read());
    });
  }

  grpc::Status GetReadiness(grpc::ServerContext* /*context*/,
                            const v1::GetReadinessRequest* received,
                            v1::ReadinessReport* response) override {
    return guarded([&] {
      v1::GetReadinessRequest request = *received;
      uploads_.claim(request);
      const EngineStatus engine = state_.engine.status();
      *response = readiness_message(state_.readiness.judge(engine), engine.devices);
    });
  }

 private:
  const ProverState& state_;
  UploadStore& uploads_;
};

}  // namespace grotto

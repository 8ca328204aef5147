#pragma once

#include "api/proving.grpc.pb.h"
#include "server/prover_state.h"

namespace grotto {

class ProvingService final : public cuzk::v1::ProvingEngine::Service {
 public:
  using Context = grpc::ServerContext;

  explicit ProvingService(ProverState& state) : state_(state) {}

  grpc::Status SubmitProof(Context* context, const cuzk::v1::SubmitProofRequest* request,
                           cuzk::v1::SubmitProofResponse* response) override;
  grpc::Status AwaitProof(Context* context, const cuzk::v1::AwaitProofRequest* request,
                          cuzk::v1::AwaitProofResponse* response) override;
  grpc::Status Prove(Context* context, const cuzk::v1::ProveRequest* request,
                     cuzk::v1::ProveResponse* response) override;
  grpc::Status CancelProof(Context* context, const cuzk::v1::CancelProofRequest* request,
                           cuzk::v1::CancelProofResponse* response) override;
  grpc::Status GetStatus(Context* context, const cuzk::v1::GetStatusRequest* request,
                         cuzk::v1::GetStatusResponse* response) override;
  grpc::Status GetMetrics(Context* context, const cuzk::v1::GetMetricsRequest* request,
                          cuzk::v1::GetMetricsResponse* response) override;
  grpc::Status PreloadSRS(Context* context, const cuzk::v1::PreloadSrsRequest* request,
                          cuzk::v1::PreloadSrsResponse* response) override;
  grpc::Status EvictSRS(Context* context, const cuzk::v1::EvictSrsRequest* request,
                        cuzk::v1::EvictSrsResponse* response) override;

 private:
  struct Submission {
    std::string id;
    Ticket ticket;
  };

  Submission submit(const cuzk::v1::SubmitProofRequest& message);

  ProverState& state_;
};

}  // namespace grotto

#pragma once

#include "api/proving.grpc.pb.h"
#include "frontends/grpc/job_registry.h"
#include "frontends/grpc/upload_store.h"

namespace grotto {

// The three calls that wait for a job use gRPC's callbacks, and so hold no thread. They take raw
// bytes, since gRPC would answer UNIMPLEMENTED to one that it could not parse. The others have a
// thread each: they can wait for a GPU's driver, and gRPC runs all callbacks on a few threads.
using ProvingServiceBase = cuzk::v1::ProvingEngine::WithRawCallbackMethod_Prove<
    cuzk::v1::ProvingEngine::WithRawCallbackMethod_AwaitProof<
        cuzk::v1::ProvingEngine::WithRawCallbackMethod_PreloadSRS<
            cuzk::v1::ProvingEngine::Service>>>;

class ProvingService final : public ProvingServiceBase {
 public:
  using Context = grpc::ServerContext;
  using CallbackContext = grpc::CallbackServerContext;

  ProvingService(ProverState& state, UploadStore& uploads, Clock::duration result_ttl)
      : state_(state), uploads_(uploads), registry_(result_ttl) {}

  grpc::ServerUnaryReactor* Prove(CallbackContext* context, const grpc::ByteBuffer* bytes,
                                  grpc::ByteBuffer* response) override;
  grpc::ServerUnaryReactor* AwaitProof(CallbackContext* context, const grpc::ByteBuffer* bytes,
                                       grpc::ByteBuffer* response) override;
  grpc::ServerUnaryReactor* PreloadSRS(CallbackContext* context, const grpc::ByteBuffer* bytes,
                                       grpc::ByteBuffer* response) override;

  grpc::Status SubmitProof(Context* context, const cuzk::v1::SubmitProofRequest* received,
                           cuzk::v1::SubmitProofResponse* response) override;
  grpc::Status CancelProof(Context* context, const cuzk::v1::CancelProofRequest* received,
                           cuzk::v1::CancelProofResponse* response) override;
  grpc::Status GetStatus(Context* context, const cuzk::v1::GetStatusRequest* received,
                         cuzk::v1::GetStatusResponse* response) override;
  grpc::Status GetMetrics(Context* context, const cuzk::v1::GetMetricsRequest* received,
                          cuzk::v1::GetMetricsResponse* response) override;
  grpc::Status EvictSRS(Context* context, const cuzk::v1::EvictSrsRequest* received,
                        cuzk::v1::EvictSrsResponse* response) override;

 private:
  // `prover` is the Prove call that waits for the job, if there is one.
  JobRegistry::Entry submit(cuzk::v1::SubmitProofRequest& message, UploadStore::Claimed claimed,
                            const WaitingCall::Pointer& prover);
  void cancel_on_hang_up(WaitingCall& call, const CallbackContext& context, JobId job);

  ProverState& state_;
  UploadStore& uploads_;
  JobRegistry registry_;
};

}  // namespace grotto

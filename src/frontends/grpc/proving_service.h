#pragma once

#include "api/proving.pb.h"
#include "frontends/grpc/job_registry.h"
#include "frontends/grpc/router.h"

namespace grotto {

// The handlers of cuzk.v1.ProvingEngine. Those that wait for a job return at once, and the job's
// answer becomes the call's reply.
class ProvingService {
 public:
  ProvingService(ProverState& state, Clock::duration result_ttl)
      : state_(state), registry_(result_ttl) {}

  void add_routes(Router& router);

 private:
  // `prover` is the Prove call that waits for the job, if there is one.
  JobRegistry::Entry queue(cuzk::v1::SubmitProofRequest& message, Reservation& memory,
                           const std::string& caller, const Call::Pointer& prover);
  Request take_or_refuse(cuzk::v1::SubmitProofRequest& message, const std::string& caller);
  void cancel_on_hang_up(Call& call, JobId job);

  void prove(cuzk::v1::ProveRequest& request, Reservation& memory, const Call::Pointer& call);
  void submit(cuzk::v1::SubmitProofRequest& request, Reservation& memory,
              const Call::Pointer& call);
  void await(const cuzk::v1::AwaitProofRequest& request, Reservation& memory,
             const Call::Pointer& call);
  void preload(const cuzk::v1::PreloadSrsRequest& request, Reservation& memory,
               const Call::Pointer& call);
  cuzk::v1::CancelProofResponse cancel(const cuzk::v1::CancelProofRequest& request);
  cuzk::v1::EvictSrsResponse evict(const cuzk::v1::EvictSrsRequest& request);

  ProverState& state_;
  JobRegistry registry_;
};

}  // namespace grotto

#include "service/report/outcome_message.h"

#include "api/message_text.h"

namespace grotto {

cuzk::v1::AwaitProofResponse outcome_message(const std::string& job_id, const Outcome& outcome) {
  using Response = cuzk::v1::AwaitProofResponse;
  Response message;
  message.set_job_id(job_id);
  message.set_status(std::array{Response::COMPLETED, Response::FAILED, Response::CANCELLED}.at(
      static_cast<size_t>(outcome.status)));
  message.set_proof(std::string(as_text(outcome.proof)));
  if (outcome.error) message.set_error_message(as_utf8(describe_failure(*outcome.error)));
  message.set_is_input_invalid(outcome.error && outcome.error->cause() == Cause::bad_input);
  message.set_queue_wait_ms(to_milliseconds(outcome.timings.queue));
  message.set_srs_load_ms(to_milliseconds(outcome.timings.key_load));
  message.set_synthesis_ms(to_milliseconds(outcome.timings.synthesis));
  message.set_gpu_compute_ms(to_milliseconds(outcome.timings.device));
  message.set_total_ms(to_milliseconds(outcome.timings.total));
  return message;
}

}  // namespace grotto

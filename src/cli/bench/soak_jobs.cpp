#include "cli/bench/soak_jobs.h"

#include <mutex>
#include <set>
#include <thread>

#include "api/request_message.h"
#include "base/error.h"
#include "base/uuid.h"
#include "cli/progress_bar.h"
#include "filecoin/proof_kinds.h"
#include "groth16/proof.h"

namespace grotto::cli {
namespace {

using Manner = SoakJob::Manner;
using Answer = cuzk::v1::AwaitProofResponse;

constexpr std::array kMannerNames{"prove",    "cancel",    "await", "hang-up",
                                  "bad-path", "truncated", "noise", "no-kind"};
constexpr size_t kGoodManners = 4;

// Of every twenty PoSts, eight take each manner in turn, and the rest are sent as Curio sends them.
constexpr size_t kRound = 20;

bool is_bad(Manner manner) { return static_cast<size_t>(manner) >= kGoodManners; }

cuzk::v1::ProveRequest request_of(const SoakJob& job, const std::string& id) {
  Request request = make_sample(job.circuit(), {.seed = job.seed});
  SampleRandom random(job.seed);
  if (is_bad(job.manner)) {
    // The last sibling of the last path is followed by its index and two commitments.
    constexpr size_t kSiblingFromEnd = 3 * sizeof(Bytes32) + sizeof(uint64_t);
    std::string& proof = request.vanilla_proofs.front();
    if (job.manner == Manner::bad_path) proof[proof.size() - kSiblingFromEnd] ^= 1;
    if (job.manner == Manner::truncated) proof.resize(random.integer() % proof.size());
    if (job.manner == Manner::noise)
      std::ranges::generate(proof, [&] { return static_cast<char>(random.integer()); });
  }
  cuzk::v1::ProveRequest message;
  *message.mutable_submit() = to_message(std::move(request));
  message.mutable_submit()->set_request_id(id);
  if (job.manner == Manner::no_kind) message.mutable_submit()->clear_proof_kind();
  return message;
}

// Nothing if the daemon never accepted the job.
std::optional<Answer> exchange(const Client& client, Manner manner,
                               const cuzk::v1::ProveRequest& request, Clock::duration pause) {
  if (manner == Manner::prove) return client.prove(request);
  const std::string& id = request.submit().request_id();
  try {
    if (manner == Manner::hang_up) {
      Client impatient = client;
      impatient.timeout = pause;
      impatient.prove(request);
    } else {
      client.submit(request.submit());
    }
    if (manner == Manner::cancel) {
      std::this_thread::sleep_for(pause);
      client.cancel(id);
    }
    return client.await(id);
  } catch (const Error& error) {
    const bool may_not_arrive = manner == Manner::hang_up || manner == Manner::no_kind;
    if (may_not_arrive && error.cause() == Cause::bad_input) return std::nullopt;
    throw Error(error.cause(), "no answer: {}", error.what());
  }
}

// Throws unless a job sent in this manner may end so.
std::string ending_of(Manner manner, const std::optional<Answer>& answer) {
  if (!answer) return "not_accepted";
  const size_t size = answer->proof().size();
  const Answer::Status status = answer->status();
  if (status == Answer::COMPLETED && !is_bad(manner) && size > 0 && size % Proof::kSize == 0)
    return "proved";
  if (status == Answer::CANCELLED && (manner == Manner::cancel || manner == Manner::hang_up))
    return "cancelled";
  if (status == Answer::FAILED && is_bad(manner) && answer->is_input_invalid()) return "rejected";
  throw Error(Cause::host, "it ended as {}, with {}", Answer::Status_Name(status),
              answer->error_message().empty() ? fmt::format("{} bytes of proof", size)
                                              : answer->error_message());
}

}  // namespace

CircuitId SoakJob::circuit() const {
  return CircuitId::parse(fmt::format("{}-2k", kind_name(kind)));
}

std::string SoakJob::name() const {
  return fmt::format("{} {}", circuit().name(), kMannerNames.at(static_cast<size_t>(manner)));
}

std::vector<SoakJob> plan_soak(size_t count, size_t sealing_count, uint64_t seed) {
  SampleRandom random(seed);
  std::vector<SoakJob> jobs;
  jobs.reserve(count);
  for (size_t i = 0; i < sealing_count; ++i) {
    jobs.push_back({i % 2 == 0 ? ProofKind::snap : ProofKind::porep,
                    static_cast<Manner>(i / 2 % kGoodManners), random.integer()});
  }
  for (size_t i = 0; jobs.size() < count; ++i) {
    // A period that shares no factor with the round gives WinningPoSt every manner.
    jobs.push_back(
        {i % (kRound + 1) == kRound ? ProofKind::winning : ProofKind::wpost,
         i % kRound < kMannerNames.size() ? static_cast<Manner>(i % kRound) : Manner::prove,
         random.integer()});
  }
  std::ranges::sort(jobs, {}, &SoakJob::seed);
  return jobs;
}

std::vector<SoakJob> plan_warm_up(const std::vector<SoakJob>& jobs) {
  std::vector<SoakJob> warm_up = plan_soak(kMannerNames.size(), 0, 0);
  std::set kinds{ProofKind::wpost};
  for (const SoakJob& job : jobs) {
    if (kinds.insert(job.kind).second) warm_up.push_back({job.kind, Manner::prove, 0});
  }
  return warm_up;
}

SoakResult SoakSender::send(const std::vector<SoakJob>& jobs) {
  SoakResult result{{{"proved", 0}, {"cancelled", 0}, {"rejected", 0}, {"not_accepted", 0}}};
  const std::string run = make_uuid().substr(0, 8);
  ProgressBar bar;
  std::mutex mutex;
  size_t next = 0;

  const auto send_until_done = [&] {
    std::unique_lock lock(mutex);
    while (next < jobs.size() && result.faults.empty()) {
      bar.show("soaking", next, jobs.size());
      const SoakJob& job = jobs[next++];
      const std::string id = fmt::format("soak {} {}: {}", run, next, job.name());
      const Clock::duration pause = latencies_[job.kind] * static_cast<int>(job.seed % 100) / 100;
      lock.unlock();
      try {
        const auto request = request_of(job, id);
        const Clock::time_point sent = Clock::now();
        const std::string ending =
            ending_of(job.manner, exchange(client_, job.manner, request, pause));
        lock.lock();
        ++result.endings[ending];
        if (job.manner == Manner::prove) latencies_[job.kind] = Clock::now() - sent;
      } catch (const Error& error) {
        lock.lock();
        result.faults.push_back(fmt::format("{}: {}", id, error.what()));
      }
    }
  };
  std::vector<std::jthread> senders(std::min(concurrency_, jobs.size()));
  for (std::jthread& sender : senders) sender = std::jthread(send_until_done);
  senders.clear();
  return result;
}

}  // namespace grotto::cli

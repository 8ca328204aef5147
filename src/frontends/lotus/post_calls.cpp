#include "frontends/lotus/post_calls.h"

namespace grotto::lotus {
namespace {

constexpr std::chrono::milliseconds kPollInterval(50);

// Room for each challenge's path, in a string that grew by doubling, and for the ways to read it.
uint64_t memory_for(const PostCall& call) {
  const uint64_t path_size = (call.type.size.replica_tree().sibling_count() + 8) * sizeof(Bytes32);
  return call.sectors.size() * (2 * call.sectors[0].challenge.leaves.size() * path_size + 4 * kKiB);
}

}  // namespace

Message PostCalls::answer(ProofKind kind, std::string_view params,
                          const CheckCaller& check_caller) {
  JobTag tag{.label = "lotus", .kind = kind, .origin = {std::string(kCaller), board_.read().actor}};
  std::optional<PostCall> call;
  std::variant<Ticket, Skipped> started;
  try {
    const Tally reading(reading_);
    call = PostCall::read(kind, params);
    tag.label = fmt::format("lotus-{}-{}-{}", call->miner, kind_name(kind),
                            post::window_or_winning<uint64_t>(kind, call->partition,
                                                              call->sectors[0].challenge.number));
    tag.origin.sector = post::window_or_winning<std::optional<uint64_t>>(
        kind, std::nullopt, call->sectors[0].challenge.number);
    started = start(*call, tag, check_caller);
  } catch (const Error& error) {
    state_.report_refusal(tag, error);
    throw;
  }

  if (const auto* numbers = std::get_if<Skipped>(&started)) {
    Message skipped = Message::array();
    for (const uint64_t number : *numbers)
      skipped.push_back({{"Miner", call->miner}, {"Number", number}});
    return {{"PoStProofs", {{"PoStProof", 0}, {"ProofBytes", nullptr}}}, {"Skipped", skipped}};
  }
  const Message proof{{"PoStProof", call->type.number()},
                      {"ProofBytes", to_base64(await(std::get<Ticket>(started), check_caller))}};
  return post::window_or_winning(kind, Message{{"PoStProofs", proof}, {"Skipped", nullptr}},
                                 Message::array({proof}));
}

std::variant<Ticket, PostCalls::Skipped> PostCalls::start(const PostCall& call, const JobTag& tag,
                                                          const CheckCaller& check_caller) {
  QueueShare::Room room = share_.wait_for_room(tag.kind, memory_for(call), check_caller);
  Submission submission{
      .request = sectors::post_request(call.type, call.randomness, call.partition),
      .priority = policy_of(tag.kind).default_priority,
      .label = tag.label,
      .memory = std::move(room.memory)};
  submission.origin = tag.origin;
  auto results = sources_.vanilla_proofs(call, [&](uint64_t, uint64_t) { check_caller(); });
  log_setbacks(tag, results);

  Skipped skipped;
  std::string first_fault;
  for (size_t i = 0; i < results.size(); ++i) {
    submission.request.vanilla_proofs.push_back(std::move(results[i].value));
    if (!results[i].fault) continue;
    skipped.push_back(call.sectors[i].challenge.number);
    const std::string fault = fmt::format("sector {}: {}", skipped.back(), *results[i].fault);
    const bool may_skip_sectors = post::window_or_winning(tag.kind, true, false);
    if (!may_skip_sectors) throw bad_input("{}", fault);
    state_.log.warn(fmt::format("{} skips {}", tag.label, fault));
    if (first_fault.empty()) first_fault = fault;
  }
  if (skipped.empty()) return state_.engine.submit(std::move(submission));

  board_.update([&](LotusStatus::Miner& status) { status.skipped_sectors += skipped.size(); });
  state_.history.refused(tag, bad_input("it skips {} of {} sectors, the first being {}",
                                        skipped.size(), results.size(), first_fault));
  return skipped;
}

// A store that is failing now and then should be mended before it costs a sector.
void PostCalls::log_setbacks(const JobTag& tag,
                             const std::vector<sectors::ReadResult>& results) const {
  const auto has_setback = [](const auto& result) { return !result.setback.empty(); };
  if (const size_t count = std::ranges::count_if(results, has_setback)) {
    state_.log.warn(fmt::format("{} read {} sector(s) only after a fault, the first being: {}",
                                tag.label, count,
                                std::ranges::find_if(results, has_setback)->setback));
  }
}

Bytes PostCalls::await(const Ticket& ticket, const CheckCaller& check_caller) {
  try {
    while (ticket.outcome.wait_for(kPollInterval) != std::future_status::ready) check_caller();
  } catch (const Error&) {
    state_.engine.cancel(ticket.id);
  }
  const Outcome& outcome = ticket.outcome.get();
  if (outcome.status == Outcome::Status::completed) return outcome.proof;
  throw outcome.error.value_or(Error(Cause::host, "it was cancelled"));
}

}  // namespace grotto::lotus

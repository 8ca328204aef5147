#include "engine/jobs/host_ledger.h"

#include <ranges>

#include "base/error.h"

namespace grotto {

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  shrink_to(0);
  ledger_ = other.ledger_;
  account_ = other.account_;
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

void Reservation::shrink_to(uint64_t bytes) {
  if (bytes >= bytes_) return;
  const std::scoped_lock lock(ledger_->mutex_);
  *account_ -= std::exchange(bytes_, bytes) - bytes;
}

Reservation Reservation::split_off(uint64_t bytes) {
  Reservation part;
  part.ledger_ = ledger_;
  part.account_ = account_;
  part.bytes_ = std::min(bytes, bytes_);
  bytes_ -= part.bytes_;
  return part;
}

void Reservation::merge(Reservation other) {
  if (other.bytes_ == 0) return;
  if (bytes_ > 0 && account_ != other.account_) throw std::logic_error("unlike reservations");
  other.bytes_ += std::exchange(bytes_, 0);
  *this = std::move(other);
}

HostLedger::Shares HostLedger::Shares::of(uint64_t bytes, bool keys_live_on_host,
                                          uint64_t upload_quota) {
  // The queue pays for the upload quota with what it has over 1 GiB, and the others pay the rest.
  const uint64_t whole_queue = bytes / (keys_live_on_host ? 8 : 4);
  const uint64_t queue =
      std::max(left_after(whole_queue, upload_quota), std::min(whole_queue, kGiB));
  const uint64_t rest = left_after(bytes - queue, upload_quota);
  Shares shares{.keys = keys_live_on_host ? rest / 7 * 5 : rest / 6};
  shares.queue[Lane::winning] = queue / 64;
  shares.queue[Lane::window] = queue / 4;
  shares.queue[Lane::sealing] = queue - queue / 64 - queue / 4;

  const uint64_t working = rest - shares.keys;
  shares.working.fill(working - std::min(working / 16, 256 * kMiB));
  shares.working[Lane::winning] = working;
  return shares;
}

uint64_t HostLedger::most_for_copies(uint64_t budget, uint64_t upload_quota) {
  // Copies leave the shares at least 4 GiB, whose working share holds three PoReps' witnesses. A
  // larger budget keeps up to 10 GiB, which holds a WindowPoSt's too, so that no copy has to give
  // way.
  const uint64_t least = 4 * kGiB + upload_quota;
  return left_after(budget, std::max({least, std::min(budget / 4, 10 * kGiB), budget / 8}));
}

Reservation HostLedger::reserve_queue(Lane lane, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const uint64_t most = shares_beside(0).queue[lane]; bytes > most) {
    throw Error(Cause::unsupported,
                "the request needs {}, and the memory budget of {} allows {} for all requests of "
                "this kind",
                format_size(bytes), format_size(budget_), format_size(most));
  }
  const uint64_t share = limit_of_queue(lane);
  if (bytes > left_after(share, queue_[lane])) {
    throw Error(Cause::overloaded,
                "the queue is full: the memory budget allows {} for requests of this kind, and "
                "this would make it {}",
                format_size(share), format_size(queue_[lane] + bytes));
  }
  return take(queue_[lane], bytes);
}

uint64_t HostLedger::queue_limit(Lane lane) const {
  const std::scoped_lock lock(mutex_);
  return limit_of_queue(lane);
}

std::optional<Reservation> HostLedger::reserve_working(Lane lane, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (fits_working_share(lane, bytes, copies_)) return take(working_, bytes);
  if (const uint64_t most = shares_beside(0).working[lane]; circuits_ + bytes > most) {
    if (working_ > 0) return std::nullopt;
    throw Error(Cause::unsupported,
                "it needs {} of working memory, and the memory budget of {} allows {}",
                format_size(circuits_ + bytes), format_size(budget_), format_size(most));
  }
  if (keys_live_on_host_ || bytes > room_beside(copies_)) return std::nullopt;
  return take(copies_, bytes);
}

bool HostLedger::would_have_room(Lane lane, uint64_t bytes, uint64_t given_up) const {
  const std::scoped_lock lock(mutex_);
  const uint64_t copies = left_after(copies_, given_up);
  return fits_working_share(lane, bytes, copies) ||
         (!keys_live_on_host_ && bytes <= room_beside(copies));
}

Reservation HostLedger::reserve_copy(uint64_t wanted) {
  const std::scoped_lock lock(mutex_);
  return take(copies_, std::min(wanted, room_beside(copies_)));
}

uint64_t HostLedger::room_for_copies() const {
  const std::scoped_lock lock(mutex_);
  return room_beside(copies_);
}

Reservation HostLedger::record_circuit(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  return take(circuits_, bytes);
}

Reservation HostLedger::record_loaded_key(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  return take(keys_, bytes);
}

uint64_t HostLedger::reserved() const {
  const std::scoped_lock lock(mutex_);
  uint64_t total = working_ + circuits_ + keys_ + copies_;
  for (const uint64_t bytes : queue_) total += bytes;
  return total;
}

Reservation HostLedger::take(uint64_t& account, uint64_t bytes) {
  account += bytes;
  Reservation reservation;
  reservation.ledger_ = this;
  reservation.account_ = &account;
  reservation.bytes_ = bytes;
  return reservation;
}

HostLedger::Shares HostLedger::shares_beside(uint64_t copies) const {
  return Shares::of(budget_ - copies, keys_live_on_host_, upload_quota_);
}

// As copies grow, every lane's share of the queue shrinks. A refused WindowPoSt may cost its miner
// a deadline, so that lane borrows what it has lost from the unused part of sealing's share.
uint64_t HostLedger::limit_of_queue(Lane lane) const {
  const PerLane<uint64_t> shares = shares_beside(copies_).queue;
  const uint64_t spare = left_after(shares[Lane::sealing], queue_[Lane::sealing]);
  const uint64_t lent = left_after(queue_[Lane::window], shares[Lane::window]);
  if (lane == Lane::window) return std::min(shares[lane] + spare, shares_beside(0).queue[lane]);
  return lane == Lane::sealing ? left_after(shares[lane], lent) : shares[lane];
}

bool HostLedger::leaves_every_share_enough(uint64_t copies) const {
  const Shares shares = shares_beside(copies);
  return circuits_ + working_ <= shares.working[Lane::sealing] && keys_ <= shares.keys &&
         std::ranges::all_of(kLanes, [&](Lane lane) { return queue_[lane] <= shares.queue[lane]; });
}

bool HostLedger::fits_working_share(Lane lane, uint64_t bytes, uint64_t copies) const {
  return circuits_ + working_ + bytes <= shares_beside(copies).working[lane];
}

// How far copies of this size could grow. Growing shrinks every share, and none may shrink below
// what it holds.
uint64_t HostLedger::room_beside(uint64_t copies) const {
  const auto sizes =
      std::views::iota(copies + 1, std::max(most_for_copies(budget_, upload_quota_), copies) + 1);
  const auto too_large = std::ranges::partition_point(
      sizes, [&](uint64_t size) { return leaves_every_share_enough(size); });
  return too_large - sizes.begin();
}

}  // namespace grotto

#include "engine/pretend_device.h"

#include "backend/cpu/cpu_backend.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

constexpr uint64_t kWorkspace = 8 * kGiB;

// The kinds' circuits are told apart by their count of coefficients, which nothing else reads.
constexpr size_t kKindOffset = 100;

ProofKind kind_of(const Circuit& circuit) {
  return kProofKinds.at(circuit.coefficients.size() - kKindOffset);
}

std::string name_of(const Witness& witness) {
  const uint64_t seed = witness.fields[1].limbs()[0];
  return fmt::format("{}.{}", seed / kSeedsPerRequest, seed % kSeedsPerRequest);
}

// The key of the known-answer test.
class TestKey final : public LoadedKey {
 public:
  TestKey(std::unique_ptr<LoadedKey> real, const Point<G1>& damage)
      : real_(std::move(real)), damage_(damage) {}

  Footprint footprint() const override { return {}; }

  QuotientSum sum_quotient(const SharedWitness& witness, const Checkpoint& checkpoint) override {
    QuotientSum sum = real_->sum_quotient(witness, checkpoint);
    sum.h += damage_;
    return sum;
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& checkpoint) override {
    return real_->sum_witnesses(batch, checkpoint);
  }

 private:
  std::unique_ptr<LoadedKey> real_;
  Point<G1> damage_;
};

// A piece of a pretend copy has no bytes to read, so its deleter carries any damage that it has.
struct CopyDamage {
  Point<G1> point;

  void operator()(const uint8_t* /*bytes*/) const {}
};

struct Card {
  PretendMachine& machine;
  unsigned index;
  uint64_t size;
  Keys keys;
  std::atomic<uint64_t> used = 0;
};

class PretendKey final : public LoadedKey {
 public:
  PretendKey(Card& card, ProofKind kind, HostCopy& copy, const Footprint& size, size_t batch_limit,
             size_t seats)
      : card_(card),
        kind_(kind),
        name_(fmt::format("{} on {}", kind_name(kind), card.index)),
        copy_(copy),
        size_(size),
        batch_limit_(batch_limit),
        seats_(seats) {
    EXPECT_LE((card.used += size.device_bytes) + size.workspace_bytes, card.size);
  }

  PretendKey(const PretendKey&) = delete;
  PretendKey& operator=(const PretendKey&) = delete;

  ~PretendKey() override {
    EXPECT_EQ(users_ + riders_, 0);
    if (real_) card_.machine.note("unload " + name_);
    card_.used -= size_.device_bytes;
  }

  void load(const ProvingKey& key, const Progress& progress) {
    damage_ = card_.machine.pass("load " + name_, [&] { progress(0, 1); });
    damage_ += read(CopyExtent::resident);
    real_ = cpu::make_backend()->load(key, copy_, {}, ignore_progress);
  }

  Footprint footprint() const override { return size_; }
  size_t batch_limit() const override { return batch_limit_; }
  size_t carousel_seats() const override { return seats_; }

  QuotientSum sum_quotient(const SharedWitness& witness, const Checkpoint& checkpoint) override {
    const auto use = begin_use(users_, kOverlap);
    QuotientSum sum = real_->sum_quotient(witness, checkpoint);
    sum.h += damage_ + pass("quotient " + name_of(*witness), checkpoint);
    sum.h += read(CopyExtent::streamed);
    return sum;
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& checkpoint) override {
    const auto use = seats_ > 0 ? begin_use(riders_, seats_) : begin_use(users_, kOverlap);
    BatchSums sums = real_->sum_witnesses(batch, checkpoint);
    if (batch_limit_ == 1) return sums;
    std::string step = "batch";
    for (const SharedWitness& member : batch) step += " " + name_of(*member);
    sums.members.back().l += pass(step, checkpoint);
    return sums;
  }

  uint64_t bytes_not_copied(CopyExtent extent) const override {
    return count_gaps(pieces_in(copy_, size_, extent));
  }

  std::optional<std::string> copy_to_host(CopyExtent extent, uint64_t most_bytes,
                                          const Progress& progress) override {
    Point<G1> damage;
    try {
      damage =
          card_.machine.pass(fmt::format("copy {}", kind_name(kind_)), [&] { progress(0, 1); });
    } catch (const Error& error) {
      if (error.cause() != Cause::host) throw;
      return error.what();
    }
    const uint64_t added = fill_gaps(copy_, pieces_in(copy_, size_, extent), most_bytes, damage);
    if (extent == CopyExtent::streamed) card_.machine.bytes_read(kind_) += added;
    return std::nullopt;
  }

 private:
  static std::shared_ptr<void> begin_use(std::atomic<size_t>& count, size_t most) {
    EXPECT_LE(++count, most);
    return {nullptr, [&count](void* /*nothing*/) { --count; }};
  }

  Point<G1> pass(const std::string& step, const Checkpoint& checkpoint) const {
    return card_.machine.pass(fmt::format("{} on {}", step, card_.index),
                              card_.keys == Keys::resident ? [] {} : checkpoint);
  }

  // From the copy where it has the bases, and otherwise from the file. Returns the copy's damage.
  Point<G1> read(CopyExtent extent) const {
    Point<G1> damage;
    for (const HostCopy::Piece& piece : pieces_in(copy_, size_, extent)) {
      if (!piece.bytes) {
        card_.machine.bytes_read(kind_) += piece.size;
      } else {
        damage += std::get_deleter<CopyDamage>(piece.bytes)->point;
      }
    }
    return damage;
  }

  Card& card_;
  ProofKind kind_;
  std::string name_;
  HostCopy& copy_;
  Footprint size_;
  size_t batch_limit_;
  size_t seats_;
  std::unique_ptr<LoadedKey> real_;
  Point<G1> damage_;
  std::atomic<size_t> users_ = 0;
  std::atomic<size_t> riders_ = 0;
};

class PretendDevice final : public Backend {
 public:
  PretendDevice(PretendMachine& machine, unsigned index, uint64_t size, Keys keys)
      : card_{machine, index, size, keys} {}

  DeviceInfo info() const override { return {"pretend", card_.index, card_.size}; }

  Footprint footprint(const KeyShape& shape, const Room& room) const override {
    Footprint size = pretend_footprint(kind_of(shape.circuit), card_.keys, room);
    if (shape.form() == KeyForm::derived) size.workspace_bytes += kGiB / 2;
    return size;
  }

  std::unique_ptr<LoadedKey> load(const ProvingKey& key, HostCopy& copy, Room room,
                                  const Progress& progress) override {
    if (room.is_for_known_answer) {
      // One test of a card loads a plain key and then a derived one.
      const bool begins_test = key.shape().form() == KeyForm::plain;
      const Point<G1> damage =
          begins_test ? card_.machine.pass(fmt::format("test of {}", card_.index)) : Point<G1>();
      return std::make_unique<TestKey>(cpu::make_backend()->load(key, copy, room, progress),
                                       damage);
    }
    const ProofKind kind = kind_of(key.circuit());
    const uint64_t free = left_after(card_.size, card_.used + card_.machine.occupied());
    room.device_bytes = std::min(room.device_bytes, free);
    const Footprint size = footprint(key.shape(), room);
    if (size.on_device() > free) {
      card_.machine.note(fmt::format("no room for {} on {}", kind_name(kind), card_.index));
      throw Error(Cause::device_full, "out of memory");
    }

    const bool takes_batches = card_.keys != Keys::resident && room.urgency == Urgency::normal;
    auto loaded = std::make_unique<PretendKey>(card_, kind, copy, size,
                                               takes_batches ? room.job_partitions : 1,
                                               pretend_seats(card_.keys, room));
    loaded->load(key, progress);
    return loaded;
  }

  void multiply_generator(Section /*section*/, std::span<const Fr> /*scalars*/,
                          std::span<uint8_t> /*encoded*/, const Progress& /*progress*/) override {
    FAIL() << "the engine makes no keys";
  }

 private:
  Card card_;
};

}  // namespace

Footprint pretend_footprint(ProofKind kind, Keys keys, const Room& room) {
  const uint64_t size =
      std::array{30 * kGiB, 20 * kGiB, 40 * kGiB, kGiB / 2}.at(static_cast<size_t>(kind));
  if (keys == Keys::resident || room.urgency == Urgency::critical) return {.device_bytes = size};
  const uint64_t spare = kWorkspace + (room.urgency == Urgency::normal ? kGiB : 0);
  const uint64_t resident = std::clamp(left_after(room.device_bytes, spare), kMiB, size);
  return {.device_bytes = resident,
          .workspace_bytes = kWorkspace,
          .streamed_bytes = size - resident,
          .streamed_for_each_partition = left_after(size / 2, resident)};
}

size_t pretend_seats(Keys keys, const Room& room) {
  return keys == Keys::on_carousel && room.urgency == Urgency::normal ? room.carousel_seats : 0;
}

std::vector<HostCopy::Piece> pieces_in(const HostCopy& copy, const Footprint& key,
                                       CopyExtent extent) {
  return extent == CopyExtent::resident
             ? copy.find(Sum::quotient, 0, key.device_bytes)
             : copy.find(Sum::quotient, key.device_bytes, key.streamed_bytes);
}

uint64_t count_gaps(std::span<const HostCopy::Piece> pieces) {
  uint64_t size = 0;
  for (const HostCopy::Piece& piece : pieces) size += piece.bytes ? 0 : piece.size;
  return size;
}

uint64_t fill_gaps(HostCopy& copy, std::span<const HostCopy::Piece> pieces, uint64_t most_bytes,
                   const Point<G1>& damage) {
  static constexpr uint8_t kNoContents = 0;
  uint64_t added = 0;
  for (HostCopy::Piece piece : pieces) {
    if (piece.bytes || added == most_bytes) continue;
    piece.size = std::min(piece.size, most_bytes - added);
    piece.bytes = {&kNoContents, CopyDamage{damage}};
    added += piece.size;
    copy.add(piece);
  }
  return added;
}

Circuit pretend_circuit(const CircuitId& id) {
  Circuit circuit = toy_circuit(0);
  circuit.coefficients.resize(kKindOffset + static_cast<size_t>(id.kind));
  return circuit;
}

std::unique_ptr<Backend> make_pretend_device(PretendMachine& machine, unsigned index, uint64_t size,
                                             Keys keys) {
  return std::make_unique<PretendDevice>(machine, index, size, keys);
}

}  // namespace grotto::test

#include "gadgets/poseidon_level.h"

#include "algebra/fr_lanes.h"
#include "gadgets/poseidon.h"
#include "gadgets/poseidon_constants.h"

namespace grotto {
namespace {

constexpr size_t kChildren = 8;

// The rounds that PoseidonConstants describes, on lanes. No value in them grows past 5 r.
class LaneHasher {
 public:
  LaneHasher() {
    const auto& constants = PoseidonConstants::of_arity(kChildren);
    PoseidonConstants::Vector initial_keys = constants.initial_keys;
    initial_keys[0] += Fr((1U << kChildren) - 1);  // The tag of a Merkle node.
    add_keys(initial_keys);
    for (const auto& keys : constants.opening_keys) add_keys(keys);
    add_keys(constants.partial_keys);
    for (const auto& keys : constants.closing_keys) add_keys(keys);
    partial_rounds_ = constants.partial_keys.size();
    mds_ = matrix_of(constants.mds);
    into_register_ = matrix_of(constants.into_register);
    feedback_ = matrix_of({constants.feedback})[0];
    readout_ = matrix_of(constants.readout);
  }

  // `nodes` has a group for each lane.
  std::array<Fr, FrLanes::kCount> hash(std::span<const Fr> nodes) const {
    constexpr size_t kFullRounds = PoseidonConstants::kFullRoundsEachSide;
    const FrLanes* key = keys_.data();
    const auto sbox = [&](const FrLanes& x) {
      const FrLanes square = x * x;
      return square * square * x + *key++;
    };

    State state{*key++};
    for (size_t child = 0; child < kChildren; ++child) {
      std::array<Fr, FrLanes::kCount> values;
      for (size_t lane = 0; lane < values.size(); ++lane)
        values[lane] = nodes[lane * kChildren + child];
      state[child + 1] = FrLanes::of(values) + *key++;
    }
    for (size_t round = 1; round <= kFullRounds; ++round) {
      for (FrLanes& x : state) x = sbox(x);
      state = times(round < kFullRounds ? mds_ : into_register_, state.data());
    }

    std::array<FrLanes, kChildren + PoseidonConstants::kMaxPartialRounds> shifted_in;
    std::copy(state.begin() + 1, state.end(), shifted_in.begin());
    for (size_t round = 0; round < partial_rounds_; ++round) {
      shifted_in[round + kChildren] = FrLanes::dot(feedback_, &shifted_in[round]) + sbox(state[0]);
      state[0] = FrLanes::dot(readout_[0], &shifted_in[round]);
    }

    for (size_t round = 0; round < kFullRounds; ++round) {
      state = round == 0 ? times(readout_, &shifted_in[partial_rounds_ - 1])
                         : times(mds_, state.data());
      for (FrLanes& x : state) x = sbox(x);
    }
    return FrLanes::dot(mds_[1], state.data()).values();
  }

 private:
  using State = std::array<FrLanes, kChildren + 1>;
  using Row = std::vector<FrLanes::Constant>;
  using Matrix = std::vector<Row>;

  static Matrix matrix_of(const PoseidonConstants::Layer& layer) {
    Matrix matrix;
    for (const LinearForm& form : layer)
      std::ranges::transform(form.coefficients(), std::back_inserter(matrix.emplace_back()),
                             FrLanes::constant);
    return matrix;
  }

  static State times(const Matrix& matrix, const FrLanes* x) {
    State product;
    for (size_t i = 0; i < product.size(); ++i) product[i] = FrLanes::dot(matrix[i], x);
    return product;
  }

  void add_keys(const PoseidonConstants::Vector& keys) {
    for (const Fr& key : keys) {
      std::array<Fr, FrLanes::kCount> copies;
      copies.fill(key);
      keys_.push_back(FrLanes::of(copies));
    }
  }

  std::vector<FrLanes> keys_;  // In the order of their use.
  size_t partial_rounds_;
  Matrix mds_;
  Matrix into_register_;
  Row feedback_;
  Matrix readout_;
};

}  // namespace

std::vector<Fr> poseidon_parents(std::span<const Fr> nodes) {
  std::vector<Fr> parents;
  parents.reserve(nodes.size() / kChildren);
  constexpr size_t kAtOnce = FrLanes::kCount * kChildren;
  for (; nodes.size() >= kAtOnce && FrLanes::is_supported(); nodes = nodes.subspan(kAtOnce)) {
    static const LaneHasher kHasher;
    std::ranges::copy(kHasher.hash(nodes), std::back_inserter(parents));
  }
  for (; !nodes.empty(); nodes = nodes.subspan(kChildren))
    parents.push_back(poseidon(nodes.first(kChildren)));
  return parents;
}

}  // namespace grotto

// The names are those of FIPS 180-4. The order of the steps is fixed by Filecoin's parameters.
#include "gadgets/sha256.h"

#include "gadgets/packing.h"

namespace grotto {
namespace {

constexpr size_t kBlockWords = 16;
constexpr size_t kRounds = 64;

using HashState = std::array<Word, 8>;
using MessageBlock = std::span<const Word, kBlockWords>;

constexpr std::array<uint32_t, 8> kInitialState{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                                0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

constexpr std::array<uint32_t, kRounds> kRoundConstants{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

// Where bit `index` of a little-endian byte string lies in its big-endian word.
unsigned place_in_word(unsigned index) { return (index % Word::kBits) ^ 24; }

Word small_sigma(Synthesizer& cs, const Word& x, unsigned first, unsigned second, unsigned shift) {
  const Word rotations = word_xor(cs, x.rotated_right(first), x.rotated_right(second));
  return word_xor(cs, rotations, x.shifted_right(shift));
}

Word big_sigma(Synthesizer& cs, const Word& x, unsigned first, unsigned second, unsigned third) {
  const Word rotations = word_xor(cs, x.rotated_right(first), x.rotated_right(second));
  return word_xor(cs, rotations, x.rotated_right(third));
}

std::array<Word, kRounds> schedule(Synthesizer& cs, WordAdder& adder, MessageBlock message) {
  std::array<Word, kRounds> w{};
  std::ranges::copy(message, w.begin());
  for (size_t t = kBlockWords; t < kRounds; ++t) {
    const Word sigma0 = small_sigma(cs, w[t - 15], 7, 18, 3);
    const Word sigma1 = small_sigma(cs, w[t - 2], 17, 19, 10);
    w[t] = adder.reduce(adder.add({}, w[t - 16], sigma0, w[t - 7], sigma1));
  }
  return w;
}

HashState compress(Synthesizer& cs, const HashState& state, MessageBlock message) {
  WordAdder adder(cs);
  const auto w = schedule(cs, adder, message);

  // The new a and e stay unreduced until their first use, so the last two merge into the output.
  auto [a, b, c, d, e, f, g, h] = state;
  WordSum next_a;
  WordSum next_e;
  for (size_t t = 0; t < kRounds; ++t) {
    if (t > 0) e = adder.reduce(next_e);
    const Word sigma1 = big_sigma(cs, e, 6, 11, 25);
    const Word choice = word_choice(cs, e, f, g);
    if (t > 0) a = adder.reduce(next_a);
    const Word sigma0 = big_sigma(cs, a, 2, 13, 22);
    const Word majority = word_majority(cs, a, b, c);

    const WordSum t1 = adder.add({}, h, sigma1, choice, Word::constant(kRoundConstants[t]), w[t]);
    next_e = adder.add(t1, d);
    next_a = adder.add(t1, sigma0, majority);
    h = std::exchange(g, std::exchange(f, std::exchange(e, {})));
    d = std::exchange(c, std::exchange(b, std::exchange(a, {})));
  }

  const std::array<WordSum, 8> last{next_a, adder.add({}, b), adder.add({}, c), adder.add({}, d),
                                    next_e, adder.add({}, f), adder.add({}, g), adder.add({}, h)};
  HashState result{};
  for (size_t i = 0; i < result.size(); ++i) result[i] = adder.reduce(adder.add(last[i], state[i]));
  adder.flush();
  return result;
}

// The rows of a compression depend on which of its input bits are constant, and on what those are.
GadgetUse describe_compression(const HashState& state, MessageBlock message) {
  GadgetUse use{"sha256 ", {}};
  for (const auto words : {std::span<const Word>(state), std::span<const Word>(message)}) {
    for (const Word& word : words) {
      for (unsigned i = 0; i < Word::kBits; ++i) {
        const Bit bit = word.bit(i);
        if (bit.is_constant()) {
          use.name += bit.value ? '1' : '0';
        } else {
          use.name += bit.is_negated ? '-' : '+';
          use.ports.push_back(bit.variable);
        }
      }
    }
  }
  return use;
}

void pad(Words& message) {
  const auto bit_count = static_cast<uint32_t>(message.size() * Word::kBits);
  message.push_back(Word::constant(0x80000000));
  do {
    message.push_back(Word::constant(0));
  } while (message.size() % kBlockWords != kBlockWords - 1);
  message.push_back(Word::constant(bit_count));
}

}  // namespace

Words unpack_to_words(Synthesizer& cs, const Num& x) {
  const Bits bits = unpack(cs, x);
  Words words(8);
  for (unsigned w = 0; w < words.size(); ++w) {
    std::array<Bit, Word::kBits> word;  // The top bit of the last stays a constant zero.
    for (unsigned i = w * Word::kBits; i < (w + 1) * Word::kBits && i < bits.size(); ++i) {
      word[place_in_word(i)] = bits[i];
    }
    words[w] = Word::from_bits(cs, word);
  }
  return words;
}

Num sha256_to_num(Synthesizer& cs, Words message) {
  pad(message);
  HashState state{};
  std::ranges::transform(kInitialState, state.begin(), Word::constant);
  for (size_t start = 0; start < message.size(); start += kBlockWords) {
    const MessageBlock block = std::span(message).subspan(start).first<kBlockWords>();
    state = cs.place([&] { return describe_compression(state, block); },
                     [&] { return compress(cs, state, block); });
  }

  Bits bits(Fr::kCapacity);
  for (unsigned i = 0; i < bits.size(); ++i) bits[i] = state[i / Word::kBits].bit(place_in_word(i));
  return pack(cs, bits);
}

}  // namespace grotto

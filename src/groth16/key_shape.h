// A key as the back ends see it: some sections of bases, and what each is multiplied by.
#pragma once

#include <memory>

#include "algebra/curve.h"
#include "groth16/key_layout.h"

namespace grotto {

// The four sums that a proof is assembled from. A key has one section for each.
enum class Sum : uint8_t { quotient, l, a, b };

inline constexpr size_t kSumCount = 4;

// Where a `.params` file has the bases of each.
inline constexpr std::array kPlainSources{Section::h, Section::l, Section::a, Section::b_g2};

// A derived key has other bases for the quotient's sum and for L, which take less work to multiply
// and give the same proof. docs/derived-keys.md explains it.
enum class KeyForm : uint8_t { plain, derived };

// Picks from one choice for each form, in the order above. Use this rather than `==` wherever the
// forms differ, so that a new form does not compile until it has been given a choice there.
template <class T>
constexpr T by_form(KeyForm form, const T& for_plain, const T& for_derived) {
  switch (form) {
    case KeyForm::plain:
      break;
    case KeyForm::derived:
      return for_derived;
  }
  return for_plain;
}

inline std::string_view form_name(KeyForm form) {
  return by_form<std::string_view>(form, "plain", "derived");
}

// One of a key's files. A derived key still takes A and B from the `.params` file.
enum class SourceFile : uint8_t { params, derived };

struct KeySection {
  Sum sum;
  SourceFile file;  // The one that holds its bases.
  uint32_t base_count;
  std::shared_ptr<const IndexSet> variables;  // Those with a base, in order. Null for the quotient.
  uint32_t field_base_count = 0;              // Of the bases under variables that are not bits.

  size_t index() const { return static_cast<size_t>(sum); }
  bool is_in_g2() const { return sum == Sum::b; }
  std::string_view name() const;
  std::string_view stage() const;  // The timeline's name for the work of summing it.
  uint64_t point_size() const {
    return is_in_g2() ? Affine<G2>::kEncodedSize : Affine<G1>::kEncodedSize;
  }
  uint64_t size() const { return base_count * point_size(); }

  // Calls body(G1()) or body(G2()).
  decltype(auto) in_its_group(const auto& body) const {
    return is_in_g2() ? body(G2()) : body(G1());
  }
};

// All that can be said of a key without its files. The circuit must outlive it.
class KeyShape {
 public:
  const Circuit& circuit;
  std::array<KeySection, kSumCount> sections;  // In the order of Sum: the most used comes first.

  static KeyShape of(const Circuit& circuit, KeyForm form) { return {circuit, form}; }

  KeyForm form() const { return form_; }
  std::span<const KeySection> witness_sections() const { return std::span(sections).subspan(1); }
  uint64_t size_of_bases() const;

 private:
  KeyShape(const Circuit& circuit, KeyForm form);

  KeyForm form_;
};

}  // namespace grotto

#include "engine/devices/card_name.h"

#include <charconv>
#include <regex>

namespace grotto {

CardName CardName::parse(std::string_view text) {
  constexpr size_t kLongest = 64;
  const std::string lower = to_lower(text.substr(0, kLongest));

  std::smatch parts;
  if (std::regex_match(lower, parts, std::regex("gpu-([0-9a-f-]{1,36})")))
    return {"GPU-" + parts.str(1), Form::uuid};
  const std::regex address("(?:pci:)?(?:([0-9a-f]{4,8}):)?([0-9a-f]{2}:[0-9a-f]{2})(?:[.]0)?");
  if (std::regex_match(lower, parts, address)) {
    const unsigned long domain = parts[1].matched ? std::stoul(parts.str(1), nullptr, 16) : 0;
    return {fmt::format("{:04x}:{}.0", domain, parts.str(2)), Form::pci_address};
  }
  throw bad_input(
      "{} is not a PCI address such as \"0000:41:00.0\" or a UUID such as \"GPU-5fd4c6a1\"; an "
      "ordinal has no quotes",
      quote(text));
}

CardName CardName::parse_with_ordinal(std::string_view text) {
  unsigned ordinal = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), ordinal);
  if (failure == std::errc() && end == text.end()) return CardName(ordinal);
  try {
    return parse(text);
  } catch (const Error&) {
    throw bad_input("{} is not a card's number, PCI address or UUID, which `grotto status` lists",
                    quote(text));
  }
}

size_t CardName::find_in(std::span<const DeviceInfo> cards, std::string_view whose) const {
  const auto is_named = [&](const DeviceInfo& card) { return names(card); };
  const auto count = std::ranges::count_if(cards, is_named);
  if (count == 1) return std::ranges::find_if(cards, is_named) - cards.begin();

  std::string found = fmt::format("{} {}", whose, cards.size());
  for (const DeviceInfo& card : cards)
    found += fmt::format("; {} is {}", card.label(), card.full_name());
  throw Error(Cause::host, "there is {} GPU {}: {}", count == 0 ? "no" : "more than one", text_,
              found);
}

bool CardName::names(const DeviceInfo& card) const {
  if (form_ == Form::ordinal) return text_ == std::to_string(card.ordinal);
  return form_ == Form::uuid ? card.uuid.starts_with(text_) : card.pci_address == text_;
}

}  // namespace grotto

#pragma once

#include "groth16/backend.h"

namespace grotto {

// How an operator names a GPU: by CUDA's ordinal, by PCI address or by UUID.
class CardName {
 public:
  explicit CardName(unsigned ordinal) : text_(std::to_string(ordinal)), form_(Form::ordinal) {}

  // Takes an address as nvidia-smi, lspci or an Xid error writes it, or a UUID or the start of one.
  static CardName parse(std::string_view text);
  static CardName parse_with_ordinal(
      std::string_view text);  // For a command line, which has only text.

  const std::string& text() const { return text_; }

  // Returns its place among `cards`. Throws unless it names exactly one of them. The error
  // lists them after `whose`.
  size_t find_in(std::span<const DeviceInfo> cards, std::string_view whose = "CUDA finds") const;

  bool operator==(const CardName&) const = default;

 private:
  enum class Form : uint8_t { ordinal, pci_address, uuid };

  CardName(std::string text, Form form) : text_(std::move(text)), form_(form) {}
  bool names(const DeviceInfo& card) const;

  std::string text_;  // Spelt as in DeviceInfo.
  Form form_;
};

}  // namespace grotto

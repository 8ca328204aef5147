#include "base/error.h"

#include <fmt/format.h>

namespace grotto {
namespace {

constexpr std::string_view kBeforeFix = "; to fix it, ";

std::string quote_up_to(size_t longest, std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace

Error Error::with_fix(std::string_view fix) const {
  if (fix_length_ > 0) return *this;
  Error error(cause_, "{}{}{}", what(), kBeforeFix, fix);
  error.fix_length_ = fix.size();
  return error;
}

Error Error::prefixed(std::string_view where) const {
  Error error(cause_, "{}: {}", where, what());
  error.fix_length_ = fix_length_;
  return error;
}

std::string_view Error::reason() const {
  const std::string_view message = what();
  return message.substr(0,
                        message.size() - (fix_length_ > 0 ? kBeforeFix.size() + fix_length_ : 0));
}

std::string_view Error::fix() const {
  const std::string_view message = what();
  return message.substr(message.size() - fix_length_);
}

std::string describe_failure(const Error& error) {
  std::string_view advice = "try again";
  if (error.cause() == Cause::bad_input) advice = "invalid input";
  if (error.cause() == Cause::unsupported) advice = "not supported";
  if (error.cause() == Cause::bad_key) advice = "bad parameter file";
  return fmt::format("{}: {}", advice, error.what());
}

std::string quote(std::string_view text) { return quote_up_to(120, text); }
std::string quote_whole(std::string_view text) { return quote_up_to(1024, text); }

}  // namespace grotto

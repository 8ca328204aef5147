#include "base/json/json_fault.h"

#include <nlohmann/json.hpp>

#include "base/os/file.h"

namespace grotto {
namespace {

// nlohmann's parser holds several copies of a token, and one token can be nearly the whole text.
constexpr size_t kLongestSearched = kMiB;

// Keeps no values, only the place of the first fault.
struct FaultFinder final : nlohmann::json::json_sax_t {
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return true; }
  bool key(string_t& /*key*/) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }

  // `end` is just past the fault. For a whole string that is out of place, its start is clearer.
  bool parse_error(size_t end, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    const bool is_string = token.size() > 1 && token.starts_with('"') && token.ends_with('"');
    place = end - (is_string ? std::min(token.size(), end) : 1);
    return false;
  }

  size_t place = 0;
};

}  // namespace

Error with_json_position(const Error& error, std::string_view text) {
  text = without_bom(text);
  FaultFinder fault;
  if (error.cause() != Cause::bad_input || text.size() > kLongestSearched ||
      nlohmann::json::sax_parse(text, &fault)) {
    return error;
  }
  const std::string_view before = text.substr(0, fault.place);
  const size_t line = std::ranges::count(before, '\n') + 1;
  const size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  return bad_input("line {}, column {}: syntax error; {}", line, column, error.what());
}

}  // namespace grotto

#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace grotto::cli {

using Report = nlohmann::ordered_json;

inline void print_json(const Report& report) {
  fmt::print("{}\n", report.dump(-1, ' ', false, Report::error_handler_t::replace));
}

}  // namespace grotto::cli

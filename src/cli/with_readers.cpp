#include "cli/with_readers.h"

#include "service/config/config_values.h"

namespace grotto::cli {

void with_readers(const ReadTimeout& timeout, const std::function<void(sectors::Readers&)>& body) {
  sectors::Readers readers(
      timeout.text ? in_context("--read-timeout", [&] { return parse_time_limit(*timeout.text); })
                   : sectors::Readers::kDefaultLimit);
  std::exception_ptr failure;
  try {
    body(readers);
  } catch (...) {
    failure = std::current_exception();
  }
  const auto conclude = [&] {
    if (failure) std::rethrow_exception(failure);
  };
  if (!readers.is_idle()) exit_after(conclude);
  conclude();
}

}  // namespace grotto::cli

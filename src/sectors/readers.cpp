#include "sectors/readers.h"

#include "sectors/read_batch.h"

namespace grotto::sectors {

bool Readers::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(left_behind_, &Attempt::has_ended);
}

std::vector<ReadResult> Readers::run(std::vector<Alternatives> wanted, const Patience& patience,
                                     const Progress& progress) {
  return ReadBatch(*this, std::move(wanted), patience).run(progress);
}

std::string Readers::run_once(Read read, const Progress& progress) {
  return run({{std::move(read)}}, Patience::of_one_try(limit_), progress)[0].value_or_throw();
}

}  // namespace grotto::sectors

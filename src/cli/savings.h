#pragma once

#include "cli/expectation.h"

namespace grotto::cli {

// How much of the time of a circuit's proofs some changes would save.
class Savings {
 public:
  struct Change {
    std::string text;
    unsigned percent_saved;
  };

  Savings(const CircuitId& id, const KeyShape& shape, Hardware hardware,
          const EngineSettings& settings);

  unsigned by_deriving() const;

  // Nothing if only a faster card would help much.
  std::optional<Change> greatest() const;

 private:
  double seconds_with(const KeyShape& shape, const Hardware& hardware,
                      const EngineSettings& settings) const;
  unsigned percent_saved(double seconds) const;
  std::vector<Change> changes() const;

  CircuitId id_;
  const KeyShape& shape_;
  Hardware hardware_;
  EngineSettings settings_;
  double seconds_;
};

}  // namespace grotto::cli

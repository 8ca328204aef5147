// What a daemon holds, read from its metrics, and whether it has given it all back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace grotto::cli {

struct Gauge {
  std::string series;  // As the metrics spell it, with its labels.
  int64_t baseline = 0;
  int64_t last = 0;
  int64_t slack = 0;

  bool counts_what_is_free() const { return series.find("_free_") != std::string::npos; }
  int64_t growth() const { return counts_what_is_free() ? baseline - last : last - baseline; }
  bool has_returned() const { return growth() <= slack; }
  std::string format(int64_t value) const;
};

class Gauges {
 public:
  // Throws if the daemon lacks one. `job_count` jobs are to come.
  Gauges(const std::string& metrics, size_t job_count);

  void read(const std::string& metrics);

  // Makes the last reading the baseline wherever it shows less in use.
  void lower_baseline();

  bool have_returned() const;
  const std::vector<Gauge>& all() const { return gauges_; }

 private:
  std::vector<Gauge> gauges_;
};

}  // namespace grotto::cli

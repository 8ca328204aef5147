#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/doctor/shared_report.h"

namespace grotto::cli {

struct Finding {
  // Only a problem must be fixed.
  enum class Level : uint8_t { ok, warning, problem };

  Level level;
  std::string subject;
  std::string text;
  std::string fix;
};

// What `grotto doctor` has found. As text, each is printed at once, since proofs take a while.
class Findings {
 public:
  Findings(bool as_json, std::optional<std::string> report_path)
      : as_json_(as_json), report_path_(std::move(report_path)) {}

  void add(Finding finding);
  void ok(std::string subject, std::string text);
  void warning(std::string subject, std::string text, std::string fix = {});
  void problem(std::string subject, std::string text, std::string fix);

  SharedReport& shared() { return shared_; }

  // Prints what is left to print, writes the report if one was asked for, and throws if there was a
  // problem.
  void conclude() const;

 private:
  bool as_json_;
  std::optional<std::string> report_path_;
  SharedReport shared_;
  std::vector<Finding> findings_;
};

}  // namespace grotto::cli

#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  explicit Findings(bool as_json) : as_json_(as_json) {}

  void add(Finding finding);
  void ok(std::string subject, std::string text);
  void warning(std::string subject, std::string text, std::string fix = {});
  void problem(std::string subject, std::string text, std::string fix);

  // Prints what is left to print, and throws if there was a problem.
  void conclude() const;

 private:
  bool as_json_;
  std::vector<Finding> findings_;
};

}  // namespace grotto::cli

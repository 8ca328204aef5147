#include "cli/doctor/findings.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "cli/report.h"

namespace grotto::cli {
namespace {

const char* level_name(Finding::Level level) {
  return std::array{"ok", "warning", "problem"}.at(static_cast<size_t>(level));
}

}  // namespace

void Findings::add(Finding finding) {
  if (!as_json_) {
    constexpr auto kRow = "{:<9}{:<14}{}\n";
    fmt::print(kRow, level_name(finding.level), finding.subject, finding.text);
    if (!finding.fix.empty()) fmt::print(kRow, "", "", "fix: " + finding.fix);
    std::fflush(stdout);
  }
  findings_.push_back(std::move(finding));
}

void Findings::ok(std::string subject, std::string text) {
  add({Finding::Level::ok, std::move(subject), std::move(text)});
}

void Findings::warning(std::string subject, std::string text, std::string fix) {
  add({Finding::Level::warning, std::move(subject), std::move(text), std::move(fix)});
}

void Findings::problem(std::string subject, std::string text, std::string fix) {
  add({Finding::Level::problem, std::move(subject), std::move(text), std::move(fix)});
}

void Findings::conclude() const {
  const auto problems = std::ranges::count(findings_, Finding::Level::problem, &Finding::level);
  if (as_json_) {
    Report report{{"ok", problems == 0}, {"findings", Report::array()}};
    for (const auto& [level, subject, text, fix] : findings_) {
      report["findings"].push_back({{"level", level_name(level)},
                                    {"subject", subject},
                                    {"text", text},
                                    {"fix", fix.empty() ? Report() : Report(fix)}});
    }
    print_json(report);
  } else if (problems == 0) {
    fmt::print("\nNo problems were found.\n");
  }
  if (report_path_) {
    std::fflush(stdout);
    shared_.write(*report_path_, problems);
    fmt::print(stderr, "Wrote {}. It names no path, address or secret, so it is safe to share.\n",
               *report_path_);
  }
  if (problems > 0)
    throw Error(Cause::host, "{} problem{} must be fixed", problems, problems == 1 ? "" : "s");
}

}  // namespace grotto::cli

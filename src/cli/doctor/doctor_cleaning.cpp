// Whether systemd's cleaning of temporary folders would delete the keys.
#include <fnmatch.h>
#include <sys/stat.h>

#include <cstdio>
#include <iomanip>
#include <sstream>

#include "cli/doctor/doctor.h"

namespace grotto::cli {
namespace {

// A line of tmpfiles.d(5).
struct CleaningRule {
  char type;
  std::string pattern;
  std::string age;  // "-" if it deletes nothing for its age.

  bool has_age() const {
    return age != "-" && std::string_view("dDevqQC").find(type) != std::string_view::npos;
  }
  bool empties_at_boot() const { return type == 'D'; }
};

// systemd knows which of its files override which, so it is asked. Without it there are no rules.
std::vector<CleaningRule> cleaning_rules() {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE* const pipe = popen("systemd-tmpfiles --cat-config 2>/dev/null", "re");
  const std::unique_ptr<FILE, int (*)(FILE*)> output(pipe, pclose);
  std::stringstream text;
  for (int c = 0; output && (c = std::fgetc(output.get())) != EOF;) text.put(static_cast<char>(c));

  std::vector<CleaningRule> rules;
  for (std::string line; std::getline(text, line);) {
    std::istringstream fields(line);
    std::string type;
    std::string unused;
    CleaningRule rule{.age = "-"};
    if (!(fields >> type >> std::quoted(rule.pattern)) || type.starts_with('#')) continue;
    rule.type = type.front();
    if (rule.pattern.size() > 1 && rule.pattern.ends_with('/')) rule.pattern.pop_back();
    fields >> unused >> unused >> unused >> rule.age;  // After the mode, the user and the group.
    rules.push_back(std::move(rule));
  }
  return rules;
}

bool is_mount_point(const std::filesystem::path& folder) {
  struct stat own{};
  struct stat parent{};
  return stat(folder.c_str(), &own) == 0 && stat(folder.parent_path().c_str(), &parent) == 0 &&
         own.st_dev != parent.st_dev;
}

// Cleaning by age goes down from its folder, and enters neither another disk nor a folder that has
// a rule of its own. A rule of type X spares only the folder itself, and not its files.
const CleaningRule* rule_that_clears(std::filesystem::path folder,
                                     const std::vector<CleaningRule>& rules) {
  for (bool is_spared = false;; folder = folder.parent_path()) {
    bool has_own_rule = false;
    for (const CleaningRule& rule : rules) {
      if (fnmatch(rule.pattern.c_str(), folder.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0) continue;
      if (rule.empties_at_boot() || (rule.has_age() && !is_spared)) return &rule;
      has_own_rule |= rule.type != 'X';
    }
    is_spared |= has_own_rule;
    if (!folder.has_relative_path() || is_mount_point(folder)) return nullptr;
  }
}

}  // namespace

void examine_cleaning(const Config& config, Findings& findings) {
  const std::vector<CleaningRule> rules = cleaning_rules();
  std::set<std::filesystem::path> folders;
  for (const auto& folder : {config.params_dir, config.derived_dir.value_or(config.params_dir)}) {
    std::error_code unreachable;  // The examination of the keys reports that.
    folders.insert(std::filesystem::weakly_canonical(
                       std::filesystem::absolute(folder / "key", unreachable), unreachable)
                       .parent_path());
  }
  for (const std::filesystem::path& folder : folders) {
    const CleaningRule* rule = rule_that_clears(folder, rules);
    if (rule == nullptr) continue;
    if (rule->empties_at_boot()) {
      findings.warning("keys",
                       fmt::format("systemd empties {} at each boot, and with it {}", rule->pattern,
                                   folder.string()),
                       "keep the keys in another folder");
    } else {
      findings.warning(
          "keys",
          fmt::format("systemd deletes files in {} that look unused for {}, as the keys in {} may",
                      rule->pattern, rule->age, folder.string()),
          fmt::format("add the line `x {}` to /etc/tmpfiles.d/grotto-keys.conf",
                      quote_whole(folder.string())));
    }
  }
}

}  // namespace grotto::cli

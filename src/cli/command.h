#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace grotto::cli {

void parse_into(std::string& value, const std::string& text);
void parse_into(uint64_t& value, const std::string& text);

template <class T>
void parse_into(std::optional<T>& value, const std::string& text) {
  parse_into(value.emplace(), text);
}

template <class T>
void parse_into(std::vector<T>& values, const std::string& text) {
  parse_into(values.emplace_back(), text);
}

// Throws unless the value is within the bounds.
void check_range(std::string_view flag, uint64_t value, uint64_t least, uint64_t most);

// Runs `last_step` and ends the process with no clean-up, which would wait for a GPU that hangs.
[[noreturn]] void exit_after(const std::function<void()>& last_step);

// A command or subcommand being declared. It is a thin front for CLI11, whose header is too slow to
// compile into every command's file.
class Command {
 public:
  // `declare` describes the program. Returns its exit status, having printed any error.
  static int main(const std::string& name, const std::string& help,
                  std::vector<std::string> arguments, const std::function<void(Command)>& declare);

  // Declares a subcommand that is a struct with `declare(Command)` and `run()`.
  template <class Action, class... Args>
  void add(const std::string& name, const std::string& help, const Args&... args) const {
    group(name, help).runs<Action>(args...);
  }

  template <class Action, class... Args>
  void runs(const Args&... args) const {
    const auto action = std::make_shared<Action>(args...);
    action->declare(*this);
    on_run([action] { action->run(); });
  }

  // For a group, to which the subcommands have been added: what it does if none is named.
  template <class Action, class... Args>
  void runs_by_default(const Args&... args) const {
    const auto action = std::make_shared<Action>(args...);
    action->declare(*this);
    on_no_subcommand([action] { action->run(); });
  }

  // A subcommand that only holds others.
  Command group(const std::string& name, const std::string& help) const;

  // Names without a dash are positional. A vector takes several values.
  template <class T>
  void option(const std::string& names, T& value, const std::string& help) const {
    add_option(names, help, {.is_list = kIsList<T>},
               [&value](const std::string& text) { parse_into(value, text); });
  }

  void required(const std::string& names, std::string& value, const std::string& help) const;
  void flag(const std::string& names, bool& value, const std::string& help) const;
  void ignored_option(const std::string& names, const std::string& help) const;
  void version(const std::string& text) const;

 private:
  struct Traits {
    bool is_list = false;
    bool is_required = false;
  };

  template <class T>
  static constexpr bool kIsList =
      std::is_same_v<T, std::vector<std::string>> || std::is_same_v<T, std::vector<uint64_t>>;

  explicit Command(CLI::App* app) : app_(app) {}

  void add_option(const std::string& names, const std::string& help, Traits traits,
                  const std::function<void(const std::string&)>& store) const;
  void on_run(std::function<void()> run) const;
  void on_no_subcommand(std::function<void()> run) const;

  CLI::App* app_;
};

}  // namespace grotto::cli

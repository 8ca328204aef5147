#include "cli/command.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/error.h"
#include "base/os/standard_stream.h"

namespace grotto::cli {
namespace {

// A full disk or a closed pipe shows only when the buffer is written out.
void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(Cause::host, "cannot write to standard output");
}

// CLI11 says only that a subcommand is required, even if a misspelt one was given.
std::optional<std::string> describe_unknown_command(const CLI::App& app, const std::string& path) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (!chosen.empty())
    return describe_unknown_command(*chosen[0], path + ' ' + chosen[0]->get_name());
  std::vector<std::string> known;
  for (const CLI::App* command : app.get_subcommands(nullptr)) known.push_back(command->get_name());

  const CLI::App* root = &app;
  while (root->get_parent() != nullptr) root = root->get_parent();
  const std::vector<std::string> left_over = root->remaining(/*recurse=*/true);
  if (known.empty() || left_over.empty() || left_over[0].starts_with('-')) return std::nullopt;
  return fmt::format("{}: {} is not a command. The commands are {}.\n", path, quote(left_over[0]),
                     fmt::join(known, ", "));
}

int parse_and_run(CLI::App& app, std::vector<std::string> arguments) {
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(std::move(arguments));
    return 0;
  } catch (const CLI::ParseError& error) {
    const auto unknown = describe_unknown_command(app, app.get_name());
    if (!unknown) return app.exit(error) == 0 ? 0 : 2;
    write_last_words(*unknown);
    return 2;
  }
}

}  // namespace

void parse_into(std::string& value, const std::string& text) { value = text; }

void parse_into(uint64_t& value, const std::string& text) {
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  if (failure != std::errc() || stop != end)
    throw bad_input("{} is not a whole number", quote(text));
}

void check_range(std::string_view flag, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most)
    throw bad_input("{}: {} is not between {} and {}", flag, value, least, most);
}

void exit_after(const std::function<void()>& last_step) {
  int status = 0;
  try {
    last_step();
    flush_output();
  } catch (const std::exception& error) {
    write_last_words(fmt::format("grotto: {}\n", error.what()));
    status = 1;
  }
  std::fflush(stdout);
  std::quick_exit(status);
}

int Command::main(const std::string& name, const std::string& help,
                  std::vector<std::string> arguments, const std::function<void(Command)>& declare) {
  CLI::App app(help, name);
  try {
    declare(Command(&app));
    const int status = parse_and_run(app, std::move(arguments));
    flush_output();
    return status;
  } catch (const std::exception& error) {
    write_last_words(fmt::format("{}: {}\n", name, error.what()));
    return 1;
  }
}

Command Command::group(const std::string& name, const std::string& help) const {
  app_->require_subcommand(1);
  return Command(app_->add_subcommand(name, help)->require_subcommand(0)->fallthrough());
}

void Command::required(const std::string& names, std::string& value,
                       const std::string& help) const {
  add_option(names, help, {.is_required = true},
             [&value](const std::string& text) { value = text; });
}

void Command::flag(const std::string& names, bool& value, const std::string& help) const {
  app_->add_flag_callback(names, [&value] { value = true; }, help);
}

void Command::ignored_option(const std::string& names, const std::string& help) const {
  add_option(names, help, {}, [](const std::string& /*text*/) {});
}

void Command::version(const std::string& text) const {
  app_->set_version_flag("-V,--version", text);
}

void Command::add_option(const std::string& names, const std::string& help, Traits traits,
                         const std::function<void(const std::string&)>& store) const {
  const auto store_all = [names, store](const CLI::results_t& texts) {
    try {
      std::ranges::for_each(texts, store);
    } catch (const Error& error) {
      throw CLI::ValidationError(names, error.what());
    }
    return true;
  };
  CLI::Option* option = app_->add_option(names, store_all, help)->required(traits.is_required);
  if (names.starts_with('-')) option->type_name("VALUE");
  if (traits.is_list) option->expected(1, -1)->allow_extra_args()->delimiter(',');
}

void Command::on_run(std::function<void()> run) const { app_->callback(std::move(run)); }

void Command::on_no_subcommand(std::function<void()> run) const {
  app_->require_subcommand(0, 1)->callback([app = app_, run = std::move(run)] {
    if (app->get_subcommands().empty()) run();
  });
}

}  // namespace grotto::cli

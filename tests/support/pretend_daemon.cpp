// A real daemon on pretend cards, for tests that need several of them, or work that is stuck.
//
//   pretend_daemon CONFIG CARDS [ORDER...]
//
// Further orders are read from standard input, and the daemon stops when that ends. Each is "hold",
// "release" or "corrupt", then a space and a pattern for PretendMachine's steps. It is logged once
// it is in force. A request's sector_number names it in steps, and its partition_index is its count
// of partitions.
#include <iostream>

#include "daemon/daemon.h"
#include "engine/devices/devices.h"
#include "engine/pretend_machine.h"

namespace grotto::test {
namespace {

constexpr uint64_t kCardGibibytes = 96;

void obey(PretendMachine& machine, const std::string& order) {
  const std::map<std::string, std::function<void(const std::string&)>> actions{
      {"hold", [&](const std::string& steps) { machine.hold(steps); }},
      {"release", [&](const std::string& steps) { machine.release(steps); }},
      {"corrupt", [&](const std::string& steps) { machine.corrupt(steps); }}};
  const size_t space = order.find(' ');
  actions.at(order.substr(0, space))(order.substr(space + 1));
}

void serve_pretending(const std::vector<std::string>& args) {
  PretendMachine machine;
  for (const std::string& order : std::span(args).subspan(2)) obey(machine, order);
  const std::vector<uint64_t> cards(std::stoul(args.at(1)), kCardGibibytes);
  const Config config = Config::read(args.at(0));
  Backends devices = machine.devices(cards, Keys::resident);
  if (!config.devices.cards.empty()) devices = pick_cards(std::move(devices), config.devices.cards);
  const Daemon daemon(config, {machine.catalog(), std::move(devices)});
  daemon.log().info("ready, serving on " + daemon.address());
  for (std::string order; std::getline(std::cin, order);) {
    obey(machine, order);
    daemon.log().info("obeyed: " + order);
  }
  machine.mend();
}

}  // namespace
}  // namespace grotto::test

// NOLINTNEXTLINE(bugprone-exception-escape): a test's mistake may end it with the error's message.
int main(int argc, char** argv) { grotto::test::serve_pretending({argv + 1, argv + argc}); }

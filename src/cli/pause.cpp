// `grotto pause` and `grotto resume`.
#include "base/error.h"
#include "cli/client.h"
#include "cli/commands.h"

namespace grotto::cli {
namespace {

struct SetPaused {
  bool is_paused;
  SharedClient client;
  std::optional<std::string> gpu;

  void declare(Command command) {
    command.option("--gpu", gpu, "Act only on the card with this number, PCI address or UUID");
    client = add_client(command);
  }

  void run() const {
    const v1::PauseState state = client->set_paused(gpu, is_paused);
    if (state.changed()) {
      fmt::print("{} {}.\n", is_paused ? "Paused" : "Resumed", state.subject());
    } else {
      fmt::print("Nothing to do: {} had {}been paused.\n", state.subject(),
                 is_paused ? "already " : "not ");
    }
    for (const std::string& pause : state.pauses()) fmt::print("  {}\n", pause);
    if (!state.paused()) return;
    if (!is_paused && !gpu)
      throw bad_input("every card is still paused, so sealing is too; name one with --gpu");
    fmt::print("  sealing jobs still to be finished: {}\n", state.sealing_jobs());
    if (is_paused)
      fmt::print(
          "Curio counts each refusal as a failure, so keep it from sending sealing tasks "
          "meanwhile.\n");
  }
};

}  // namespace

void add_pause(Command parent) {
  parent.add<SetPaused>("pause", "Have a daemon finish its sealing jobs and take only PoSts", true);
  parent.add<SetPaused>("resume", "Undo a pause", false);
}

}  // namespace grotto::cli

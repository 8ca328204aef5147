#include <openssl/crypto.h>

#include <filesystem>

#include "base/os/machine_limits.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "service/build_info.h"

namespace grotto::cli {
namespace {

void declare_grotto(Command grotto) {
  add_circuit(grotto);
  add_params(grotto);
  add_plan(grotto);
  add_doctor(grotto);
  add_sample(grotto);
  add_prove(grotto);
  add_verify(grotto);
  add_sectors(grotto);
  add_processor(grotto);
  declare_serve(grotto.group("serve", "Run the daemon"), /*as_cuzk=*/false);
  const Command status = grotto.group("status", "Show what a daemon is doing");
  declare_status(status, add_client(status));
  add_jobs(grotto);
  add_keys(grotto);
  add_pause(grotto);
  add_timeline(grotto);
  add_bench_commands(grotto.group("bench", "Send proofs to a daemon and time them"));
}

bool is_cuzk_daemon(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name == "cuzk" || name == "cuzk-daemon";
}

// The shared libraries take a while to initialise, and a signal meanwhile would kill the daemon.
// The loader runs .preinit_array before them.
void before_libraries(int argc, char** argv, char** /*environment*/) {
  if (is_cuzk_daemon(argv[0]) || (argc > 1 && std::string_view(argv[1]) == "serve"))
    hold_daemon_signals();
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto* kBeforeLibraries = before_libraries;

}  // namespace
}  // namespace grotto::cli

// Under one of cuzk's names, the binary is that program.
int main(int argc, char** argv) {
  using namespace grotto::cli;
  // By default OpenSSL frees its tables at exit, and a library's thread that ends just then
  // crashes.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  // Threads beyond a CPU quota use it up early in each period, and then all of them stand still.
  const grotto::ThreadLimit thread_limit(grotto::cores_in_quota());
  const std::string name = std::filesystem::path(argv[0]).filename();
  return Command::main(name, "Groth16 prover for Filecoin", {argv + 1, argv + argc},
                       [&](Command program) {
                         program.version(std::string("grotto ") + grotto::build_version());
                         if (is_cuzk_daemon(name)) {
                           declare_serve(program, /*as_cuzk=*/true);
                         } else if (name == "cuzk-bench") {
                           add_bench_commands(program);
                         } else {
                           declare_grotto(program);
                         }
                       });
}

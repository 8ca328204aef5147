// The configuration, the driver, the cards and the host's memory.
#include <fmt/ranges.h>

#include "backend/cuda/cuda_backend.h"
#include "base/os/machine_limits.h"
#include "cli/doctor/card_users.h"
#include "cli/doctor/doctor.h"
#include "service/net/credentials.h"

namespace grotto::cli {
namespace {

void read_tls_files(const TlsConfig& tls) {
  if (tls.listen.empty()) return;
  read_private_key(tls.key, read_certificates(tls.cert));
  if (!tls.client_ca.empty()) read_certificates(tls.client_ca);
  if (!tls.token_file.empty()) read_token(tls.token_file);
}

void examine_driver(const DeviceChoice& choice, Findings& findings) {
  if (!choice.use_gpus) {
    findings.warning("driver", "the GPUs are turned off, so only small sectors prove in good time",
                     "leave out --cpu and gpus.enabled");
  } else if (const unsigned count = cuda::device_count(); count > 0) {
    findings.ok("driver", fmt::format("CUDA finds {} GPU{}", count, count == 1 ? "" : "s"));
  } else {
    const cuda::Absence absence = cuda::why_no_gpu();
    findings.problem("driver", absence.reason, absence.fix + "; or pass --cpu to do without a GPU");
  }
}

// A program that only needs the card now and then may hold none of its memory at this moment.
void examine_neighbours(const DeviceInfo& card, const EngineSettings& settings,
                        Findings& findings) {
  const std::vector<std::string> users = other_users_of_card(card.pci_address);
  if (users.empty()) return;
  const std::string text = fmt::format("it is also open in {}", fmt::join(users, ", "));
  if (const uint64_t left = card.total_bytes - settings.budget_on(card); left > 0) {
    findings.ok(card.label(), fmt::format("{}, and Grotto leaves {}", text, format_size(left)));
  } else {
    findings.warning(card.label(), text + ", and Grotto may take all its memory",
                     "unless that is the daemon itself, leave room with gpus.vram_limit");
  }
}

void examine_card(Backend& backend, const EngineSettings& settings, Findings& findings) {
  const DeviceInfo card = backend.info();
  uint64_t free = 0;
  try {
    free = backend.free_bytes();
  } catch (const Error& error) {
    findings.problem(card.label(), error.what(),
                     "see what nvidia-smi says of it, or leave it out of gpus.devices");
    return;
  }
  const std::string text = fmt::format("{}, {} free of {}", card.full_name(), format_size(free),
                                       format_size(card.total_bytes));
  // A context's size is only estimated, and a display takes a little too.
  if (free + card.context_bytes + kGiB >= settings.budget_on(card)) {
    findings.ok(card.label(), text);
  } else {
    findings.warning(card.label(), text + ": another process holds part of its budget",
                     "stop it (nvidia-smi names it), or leave it room with gpus.vram_limit");
  }
  examine_neighbours(card, settings, findings);
}

}  // namespace

void examine_config(const Config& config, Findings& findings) {
  try {
    read_tls_files(config.tls);
    findings.ok("config", "the daemon would listen on " + config.listen);
  } catch (const Error& error) {
    findings.problem("config", error.what(), "correct [tls]: the daemon would not start");
  }
  for (const std::string& warning : config.warnings) findings.warning("config", warning);
  for (const std::string& exposure : config.exposures()) findings.warning("config", exposure);
  if (config.dev_params) {
    findings.warning("config", "development keys are allowed, and the chain rejects their proofs",
                     "in production, leave out --dev-params and srs.dev_params");
  }
}

Backends examine_devices(const Config& config, Findings& findings) {
  examine_driver(config.devices, findings);
  try {
    Backends backends = open_devices(config.devices);
    for (const auto& backend : backends) {
      if (backend->info().is_gpu()) examine_card(*backend, config.engine, findings);
    }
    return backends;
  } catch (const Error& error) {
    findings.problem("GPUs", error.what(), "list only cards that work in gpus.devices");
    return {};
  }
}

void examine_memory(const Config& config, Findings& findings) {
  const uint64_t limit = memory_limit();
  const std::string text =
      fmt::format("the budget is {}, of the {} that the machine and its control group allow",
                  format_size(config.host_budget()), format_size(limit));
  if (config.host_budget() < limit) {
    findings.ok("memory", text);
  } else {
    findings.warning("memory", text + ", which leaves no margin",
                     "lower memory.total_budget, or raise the control group's limit");
  }
}

}  // namespace grotto::cli
